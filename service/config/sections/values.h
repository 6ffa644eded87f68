#ifndef CISTERN_SERVICE_CONFIG_SECTIONS_VALUES_H_
#define CISTERN_SERVICE_CONFIG_SECTIONS_VALUES_H_

// The kinds of value that several sections share. Parsers are for Field::Read.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "pool/clock.h"
#include "service/config/syntax/field.h"

namespace cistern::service {

// Text as typed. Refuses the empty one, and one in a word processor's quotes.
absl::StatusOr<std::string> ParseText(std::string_view text);

absl::StatusOr<Duration> ParsePositiveDurationOrOff(std::string_view text);
absl::StatusOr<std::int64_t> ParsePositiveSize(std::string_view text);

// The position of `text` among `names`, in any spelling.
absl::StatusOr<std::size_t> FindChoice(std::string_view text,
                                       const std::vector<std::string>& names);

template <typename T>
bool ReadChoice(const Field& field, T& out,
                std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::vector<std::string> names;
  for (const auto& [name, value] : choices) names.emplace_back(name);
  std::size_t index = 0;
  if (!field.Read(index, [&](std::string_view text) { return FindChoice(text, names); })) {
    return false;
  }
  out = choices.begin()[index].second;
  return true;
}

// Whether a section that turns something on by being there is there. A key with nothing after it
// could mean either, and is refused.
bool IsSwitchedOn(const Field& section);

// Each sets `path`, resolved against the configuration file's folder, and checks the file.
bool ReadPemPath(const Field& field, std::string& path);  // False after a mistake.
// Returns the secret, or nothing if there is none to be had.
std::string ReadSecretPath(const Field& field, std::string& path);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CONFIG_SECTIONS_VALUES_H_
