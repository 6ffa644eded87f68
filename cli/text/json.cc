#include "cli/text/json.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "cistern/v1/cache.pb.h"
#include "cli/text/escape.h"
#include "cli/text/proto_time.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::string ReplyToJson(const v1::Value& value) {
  switch (value.kind_case()) {
    case v1::Value::kInteger:
      return std::to_string(value.integer());
    case v1::Value::kBulk:
      return BytesToJson(value.bulk());
    case v1::Value::kStatus:
      return QuoteForJson(value.status());
    case v1::Value::kError:
      return R"({"error":)" + QuoteForJson(value.error()) + "}";
    case v1::Value::kArray: {
      std::vector<std::string> items;
      for (const v1::Value& item : value.array().items()) items.push_back(ReplyToJson(item));
      return "[" + absl::StrJoin(items, ",") + "]";
    }
    default:
      return "null";
  }
}

std::string StringToJson(const FieldDescriptor* field, const std::string& text) {
  return field->type() == FieldDescriptor::TYPE_BYTES ? BytesToJson(text) : QuoteForJson(text);
}

std::string SingleToJson(const Message& message, const FieldDescriptor* field) {
  const auto& reflection = *message.GetReflection();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return reflection.GetBool(message, field) ? "true" : "false";
    case FieldDescriptor::CPPTYPE_INT32:
      return std::to_string(reflection.GetInt32(message, field));
    case FieldDescriptor::CPPTYPE_INT64:
      return std::to_string(reflection.GetInt64(message, field));
    case FieldDescriptor::CPPTYPE_UINT64:
      return std::to_string(reflection.GetUInt64(message, field));
    case FieldDescriptor::CPPTYPE_DOUBLE: {
      const double number = reflection.GetDouble(message, field);
      // JSON has no number for infinity.
      return std::isfinite(number) ? fmt::to_string(number) : QuoteForJson(fmt::to_string(number));
    }
    case FieldDescriptor::CPPTYPE_ENUM:
      return QuoteForJson(reflection.GetEnum(message, field)->name());
    case FieldDescriptor::CPPTYPE_STRING:
      return StringToJson(field, reflection.GetString(message, field));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return ToJson(reflection.GetMessage(message, field));
    default:
      throw std::logic_error(fmt::format("no JSON form for {}", field->full_name()));
  }
}

std::string RepeatedToJson(const Message& message, const FieldDescriptor* field) {
  const auto& reflection = *message.GetReflection();
  std::vector<std::string> items;
  for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
    if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      items.push_back(StringToJson(field, reflection.GetRepeatedString(message, field, i)));
      continue;
    }
    const Message& item = reflection.GetRepeatedMessage(message, field, i);
    items.push_back(field->is_map() ? SingleToJson(item, item.GetDescriptor()->field(0)) + ":" +
                                          SingleToJson(item, item.GetDescriptor()->field(1))
                                    : ToJson(item));
  }
  if (!field->is_map()) return "[" + absl::StrJoin(items, ",") + "]";
  std::ranges::sort(items);
  return "{" + absl::StrJoin(items, ",") + "}";
}

template <typename T>
const T* As(const Message& message) {
  return message.GetDescriptor() == T::descriptor() ? static_cast<const T*>(&message) : nullptr;
}

}  // namespace

std::string BytesToJson(std::string_view bytes) {
  if (IsUtf8(bytes)) return QuoteForJson(bytes);
  return R"({"base64":")" + absl::Base64Escape({bytes.data(), bytes.size()}) + "\"}";
}

std::string ToJson(const Message& message) {
  if (const auto* reply = As<v1::Value>(message)) return ReplyToJson(*reply);
  if (const auto* duration = As<google::protobuf::Duration>(message)) {
    return fmt::to_string(ToSeconds(*duration));
  }
  if (const auto* time = As<google::protobuf::Timestamp>(message)) {
    return QuoteForJson(google::protobuf::util::TimeUtil::ToString(*time));
  }
  std::vector<std::string> members;
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* const field = message.GetDescriptor()->field(i);
    if (field->has_presence() && !message.GetReflection()->HasField(message, field)) continue;
    members.push_back(
        QuoteForJson(field->name()) + ":" +
        (field->is_repeated() ? RepeatedToJson(message, field) : SingleToJson(message, field)));
  }
  return "{" + absl::StrJoin(members, ",") + "}";
}

}  // namespace cistern::cli
