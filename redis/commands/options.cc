#include "redis/commands/options.h"

#include <utility>

#include "absl/strings/match.h"

namespace cistern::redis {
namespace {

// More than any command has: the option takes all that follows.
constexpr std::size_t kAllOperands = std::size_t{1} << 31;

// The options of SORT, XREAD, GEORADIUS, MIGRATE and COPY whose operands may be any text.
constexpr std::pair<std::string_view, std::size_t> kOperandCounts[] = {
    {"AUTH", 1},  {"AUTH2", 2},     {"BY", 1},
    {"GET", 1},   {"GROUP", 2},     {"KEYS", kAllOperands},
    {"STORE", 1}, {"STOREDIST", 1}, {"STREAMS", kAllOperands},
};

std::size_t OperandCount(std::string_view arg) {
  for (const auto& [option, count] : kOperandCounts) {
    if (IsWord(arg, option)) return count;
  }
  return 0;
}

}  // namespace

bool IsWord(std::string_view arg, std::string_view word) {
  arg = arg.substr(0, arg.find('\0'));
  return absl::EqualsIgnoreCase({arg.data(), arg.size()}, {word.data(), word.size()});
}

Args AfterOption(Args args, std::size_t first, std::string_view option) {
  Args after;
  for (std::size_t i = first; i < args.size(); i += 1 + OperandCount(args[i])) {
    if (IsWord(args[i], option)) after = args.subspan(i + 1);
  }
  return after;
}

bool RepeatsOption(Args args, std::size_t first, std::string_view option) {
  const Args after = AfterOption(args, first, option);
  if (after.empty()) return false;
  return !AfterOption(args.first(args.size() - after.size() - 1), first, option).empty();
}

}  // namespace cistern::redis
