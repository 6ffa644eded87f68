#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  // Before any thread starts, as in the service: ThreadSanitizer cannot see the system's spdlog
  // guard its first use.
  spdlog::default_logger();
  return RUN_ALL_TESTS();
}
