#include "cli/text/reply.h"

#include "cli/text/escape.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

// `indent` is the column at which the reply starts.
std::string FormatIndented(const v1::Value& value, size_t indent) {
  switch (value.kind_case()) {
    case v1::Value::kInteger:
      return fmt::format("(integer) {}\n", value.integer());
    case v1::Value::kBulk:
      return Quote(value.bulk()) + "\n";
    case v1::Value::kStatus:
      return Escape(value.status()) + "\n";
    case v1::Value::kError:
      return "(error) " + Escape(value.error()) + "\n";
    case v1::Value::kArray:
      break;
    default:
      return "(nil)\n";
  }
  const auto& items = value.array().items();
  if (items.empty()) return "(empty array)\n";
  const size_t digits = std::to_string(items.size()).size();
  std::string text;
  for (int i = 0; i < items.size(); ++i) {
    text += fmt::format("{:>{}}) ", i + 1, i == 0 ? digits : indent + digits);
    text += FormatIndented(items[i], indent + digits + 2);
  }
  return text;
}

std::string FormatRawLines(const v1::Value& value) {
  if (value.has_bulk()) return value.bulk() + "\n";
  if (value.has_integer()) return fmt::format("{}\n", value.integer());
  if (value.has_nil()) return "\n";
  if (!value.has_array()) return FormatReply(value);
  std::string text;
  for (const v1::Value& item : value.array().items()) text += FormatRawLines(item);
  return text;
}

}  // namespace

std::string FormatReply(const v1::Value& value) { return FormatIndented(value, 0); }

std::string FormatRawReply(const v1::Value& value) {
  return value.has_bulk() || value.has_nil() ? value.bulk() : FormatRawLines(value);
}

}  // namespace cistern::cli
