#include "tests/support/temp_dir.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

namespace cistern::test {

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / "cistern-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "mkdtemp " + path_);
  }
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::Path(std::string_view name) const {
  return std::filesystem::path(path_) / name;
}

std::string TempDir::Write(std::string_view name, std::string_view content) const {
  std::string path = Path(name);
  const std::string draft = path + ".draft";
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  if (!(std::ofstream(draft, std::ios::binary) << content << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "write " + draft);
  }
  std::filesystem::rename(draft, path);
  return path;
}

std::string ReadFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "read " + path);
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

}  // namespace cistern::test
