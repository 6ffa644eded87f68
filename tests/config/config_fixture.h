#ifndef CISTERN_TESTS_CONFIG_CONFIG_FIXTURE_H_
#define CISTERN_TESTS_CONFIG_CONFIG_FIXTURE_H_

#include <cstddef>
#include <random>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "service/config/load.h"
#include "tests/support/certificates.h"
#include "tests/support/temp_dir.h"

namespace cistern::test {

// The error's message, or "accepted".
template <typename T>
std::string RefusalOf(const absl::StatusOr<T>& result) {
  return result.ok() ? "accepted" : std::string(result.status().message());
}

// Matches a message that gives the cause, and not "hunter2", which stands for a secret.
inline auto ExplainsDiscreetly(const char* why) {
  return ::testing::AllOf(::testing::HasSubstr(why),
                          ::testing::Not(::testing::HasSubstr("hunter2")));
}

inline std::string RandomBytes(std::mt19937& random, std::size_t max_size) {
  std::string bytes(random() % (max_size + 1), '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

// Loads cistern.yaml from a folder that also holds some secrets and certificates.
class ConfigFixture : public ::testing::Test {
 protected:
  ConfigFixture() {
    // Each serves as an authority, a certificate or a key.
    for (const std::string name : {"a", "b", "c"}) {
      dir_.Write(name + ".secret", "secret-" + name + "\n");
      dir_.Write(name + ".pem", pem_);
    }
  }

  absl::StatusOr<service::Config> TryLoad(std::string_view yaml) {
    flags_.config_file = dir_.Write("cistern.yaml", yaml);
    return service::LoadConfig(flags_);
  }

  // Throws, which fails the test with the message, if the file is refused.
  service::Config Load(std::string_view yaml) { return TryLoad(yaml).value(); }
  std::string Refusal(std::string_view yaml) { return RefusalOf(TryLoad(yaml)); }

  // A file with one cache, whose entry is `{settings}`.
  static std::string WithCache(const std::string& settings) {
    return "caches: {default: {" + settings + "}}\n";
  }
  // `yaml`, followed by a plain cache.
  static std::string WithTop(const std::string& yaml) { return yaml + "\n" + WithCache("url: h"); }

  TestCertificates authority_;
  const std::string pem_ =
      ReadFile(authority_.server().cert_file) + ReadFile(authority_.server().key_file);
  TempDir dir_;
  service::CommandLine flags_;
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_CONFIG_CONFIG_FIXTURE_H_
