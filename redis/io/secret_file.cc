#include "redis/io/secret_file.h"

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "redis/io/system_error.h"

namespace cistern::redis {
namespace {

absl::Status UnreadableFile(const std::string& path, std::error_code error) {
  return WithCause(UnusableFile(path, error.message()), CauseOfSystemError(error));
}

}  // namespace

absl::Status UnusableFile(const std::string& path, const std::string& why) {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot use ", LooksLikeUrl(path) ? "a URL as a file" : path, ": ", why));
}

bool LooksLikeUrl(std::string_view path) {
  constexpr auto kAbsent = std::string_view::npos;
  return path.find("://") != kAbsent || path.find('@', path.find(':')) != kAbsent ||
         path.find("password=") != kAbsent;
}

absl::StatusOr<std::string> ReadTextFile(const std::string& path, std::size_t max_bytes) {
  std::error_code error;
  // Opening a pipe could block for ever, and it could not be read a second time.
  if (!std::filesystem::is_regular_file(path, error)) {
    return error ? UnreadableFile(path, error) : UnusableFile(path, "it is not a regular file");
  }
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::array<char, 4096> chunk; file && text.size() <= max_bytes;) {
    file.read(chunk.data(), chunk.size());
    text.append(chunk.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!file.is_open() || file.bad()) {
    return UnreadableFile(path, std::error_code(errno, std::generic_category()));
  }
  if (text.size() > max_bytes) {
    return UnusableFile(path, absl::StrCat("it is larger than ", max_bytes, " bytes"));
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
      text.find('\0') != std::string::npos) {
    return UnusableFile(path, "it is UTF-16 or binary; save it as UTF-8");
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

absl::StatusOr<std::string> ReadSecretFile(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadTextFile(path, kMaxSecretFileBytes);
  if (!text.ok()) return text.status();
  const std::vector<std::string> lines =
      absl::StrSplit(*text, absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
  if (lines.empty()) return UnusableFile(path, "it is empty");
  if (lines.size() > 1) {
    return UnusableFile(path, "it has several lines, and should hold only the secret");
  }
  const std::string& secret = lines.front();
  // Kept or trimmed, such a space could fail later as nothing more telling than a wrong password.
  if (absl::StripAsciiWhitespace(secret).size() != secret.size()) {
    return UnusableFile(path, "the secret starts or ends with a space or tab; remove it");
  }
  return secret;
}

}  // namespace cistern::redis
