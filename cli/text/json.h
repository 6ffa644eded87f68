#ifndef CISTERN_CLI_TEXT_JSON_H_
#define CISTERN_CLI_TEXT_JSON_H_

#include <string>
#include <string_view>

#include "google/protobuf/message.h"

// JSON for jq and for people. Protobuf's own mapping would give every key in base64 and every count
// in quotes.

namespace cistern::cli {

// A string if `bytes` are UTF-8, and otherwise {"base64": "..."}.
std::string BytesToJson(std::string_view bytes);

// One line, with the fields' own names. A field that can be unset is left out when it is. Durations
// are numbers of seconds, times are RFC 3339, and a Redis reply is the nearest JSON value.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace cistern::cli

#endif  // CISTERN_CLI_TEXT_JSON_H_
