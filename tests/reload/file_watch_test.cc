#include "service/reload/file_watch.h"

#include <gtest/gtest.h>

#include <fstream>

#include "tests/support/temp_dir.h"

namespace cistern::service {
namespace {

TEST(FileWatchTest, WaitsUntilAFileHasStoodStill) {
  const test::TempDir directory;
  const std::string path = directory.Write("file", "a");
  FileWatch watch;
  watch.SetFiles({path});
  EXPECT_FALSE(watch.HasSettledChange());
  EXPECT_FALSE(watch.HasSettledChange());

  for (int i = 0; i < 3; ++i) {
    std::ofstream(path, std::ios::app) << "more";
    EXPECT_FALSE(watch.HasSettledChange());
  }
  EXPECT_TRUE(watch.HasSettledChange());
  watch.Reset();
  EXPECT_FALSE(watch.HasSettledChange());
}

TEST(FileWatchTest, SeesAChangeMadeWhileTheFilesWereBeingRead) {
  const test::TempDir directory;
  const std::string path = directory.Write("file", "a");
  FileWatch watch;
  watch.SetFiles({path});
  directory.Write("file", "bb");
  watch.SetFiles({path, directory.Path("absent")});
  EXPECT_FALSE(watch.HasSettledChange());
  EXPECT_TRUE(watch.HasSettledChange());
}

}  // namespace
}  // namespace cistern::service
