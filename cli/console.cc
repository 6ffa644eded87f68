#include "cli/console.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <system_error>

#include "absl/strings/str_replace.h"
#include "cli/failure.h"
#include "cli/text/escape.h"
#include "cli/text/units.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {

void Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to stdout");
  }
}

void PrintLine(std::string_view text) { Print(fmt::format("{}\n", text)); }

void Note(std::string_view text) {
  fmt::print(stderr, "{}\n", absl::StrReplaceAll(Escape(text, "\n"), {{"\n", "\n  "}}));
}

bool StdinIsTerminal() { return isatty(STDIN_FILENO) == 1; }

bool StdoutIsTerminal() { return isatty(STDOUT_FILENO) == 1; }

std::string ReadAll(const std::string& path, size_t max_bytes) {
  const bool from_stdin = path == "-";
  const std::string name = from_stdin ? "stdin" : path;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(
      from_stdin ? nullptr : std::fopen(path.c_str(), "rb"), std::fclose);
  std::FILE* const file = from_stdin ? stdin : opened.get();

  std::string contents;
  std::array<char, 65536> chunk;
  while (file != nullptr && std::feof(file) == 0 && std::ferror(file) == 0) {
    contents.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file));
    if (contents.size() > max_bytes) {
      throw UsageError(
          fmt::format("{} is longer than {}", name, FormatBytes(static_cast<int64_t>(max_bytes))));
    }
  }
  if (file == nullptr || std::ferror(file) != 0) {
    throw UsageError(fmt::format("cannot read {}: {}", name, std::strerror(errno)));
  }
  return contents;
}

}  // namespace cistern::cli
