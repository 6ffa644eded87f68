#include "service/config/sections/values.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "redis/secret_file.h"
#include "service/config/syntax/scalars.h"
#include "service/config/syntax/spelling.h"

namespace cistern::service {
namespace {

// Sets `path`, and returns what `read` makes of that file.
template <typename Reader>
std::string ReadNamedFile(const Field& field, std::string& path, const Reader& read) {
  std::string contents;
  field.Read(contents, [&](std::string_view text) -> absl::StatusOr<std::string> {
    // This also keeps a pasted private key out of the message that would name the "path".
    if (text.empty() || std::ranges::any_of(text, absl::ascii_iscntrl)) {
      return absl::InvalidArgumentError("expected the path of a file, on one line");
    }
    path = (std::filesystem::path(field.mistakes().file()).parent_path() / text).string();
    return read(path);
  });
  return contents;
}

absl::StatusOr<std::string> ReadPemFile(const std::string& path) {
  absl::StatusOr<std::string> text = redis::ReadTextFile(path, redis::kMaxPemFileBytes);
  if (text.ok() && text->find("-----BEGIN ") == std::string::npos) {
    return absl::InvalidArgumentError(path + " is not a PEM file: it has no -----BEGIN line");
  }
  return text;
}

}  // namespace

absl::StatusOr<std::string> ParseText(std::string_view text) {
  if (text.empty()) return absl::InvalidArgumentError("is empty; give a value, or remove it");
  if (text.starts_with("\u201C") || text.starts_with("\u2018")) {
    return absl::InvalidArgumentError("starts with a curly quote; use straight ones");
  }
  return std::string(text);
}

absl::StatusOr<Duration> ParsePositiveDurationOrOff(std::string_view text) {
  absl::StatusOr<Duration> duration = ParseDuration(text);
  if (duration.ok() && *duration == Duration::zero()) {
    return absl::InvalidArgumentError("must be above 0; use -1 for no limit");
  }
  return duration;
}

absl::StatusOr<std::int64_t> ParsePositiveSize(std::string_view text) {
  absl::StatusOr<std::int64_t> size = ParseSize(text);
  if (size.ok() && *size == 0) return absl::InvalidArgumentError("must be above 0");
  return size;
}

absl::StatusOr<std::size_t> FindChoice(std::string_view text,
                                       const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, FoldSpelling(text), FoldSpelling);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  return absl::InvalidArgumentError("expected one of " + absl::StrJoin(names, ", "));
}

bool IsSwitchedOn(const Field& section) {
  if (section.Is(YamlNode::Kind::kMap)) return true;
  if (section) {
    section.Fail("expected its settings, or {} for none; to turn it off, remove the key");
  }
  return false;
}

bool ReadPemPath(const Field& field, std::string& path) {
  return !field || !ReadNamedFile(field, path, ReadPemFile).empty();
}

std::string ReadSecretPath(const Field& field, std::string& path) {
  return ReadNamedFile(field, path, redis::ReadSecretFile);
}

}  // namespace cistern::service
