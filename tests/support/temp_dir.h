#ifndef CISTERN_TESTS_SUPPORT_TEMP_DIR_H_
#define CISTERN_TESTS_SUPPORT_TEMP_DIR_H_

#include <string>
#include <string_view>

namespace cistern::test {

// A new directory, removed with all that it holds. Like everything in tests/support, it throws
// when the system lets it down, which fails the test.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string Path(std::string_view name) const;

  // Creates or replaces a file in one step, so that no reader sees half of it. Returns its path.
  std::string Write(std::string_view name, std::string_view content) const;

 private:
  std::string path_;
};

std::string ReadFile(const std::string& path);

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_TEMP_DIR_H_
