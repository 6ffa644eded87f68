#ifndef CISTERN_CLI_TEXT_PROTO_TIME_H_
#define CISTERN_CLI_TEXT_PROTO_TIME_H_

#include <chrono>
#include <string>

#include "cli/text/units.h"
#include "google/protobuf/util/time_util.h"

namespace cistern::cli {

inline google::protobuf::Duration ToProto(Duration duration) {
  return google::protobuf::util::TimeUtil::NanosecondsToDuration(duration.count());
}

// Exact in the seconds of a TTL of any length, unlike Duration, which ends at 292 years.
inline double ToSeconds(const google::protobuf::Duration& duration) {
  return static_cast<double>(duration.seconds()) + duration.nanos() / 1e9;
}

inline std::string FormatDuration(const google::protobuf::Duration& duration) {
  if (ToSeconds(duration) >= ToSeconds(Duration::max())) {
    return std::to_string(duration.seconds() / 86400) + "d";
  }
  return FormatDuration(std::chrono::seconds(duration.seconds()) + Duration(duration.nanos()));
}

// How long ago `time` was, or "-" if it is unset.
inline std::string FormatAge(const google::protobuf::Timestamp& time) {
  if (time.seconds() == 0) return "-";
  const google::protobuf::Duration age = google::protobuf::util::TimeUtil::GetCurrentTime() - time;
  // The server's clock may run ahead of this one.
  return ToSeconds(age) < 0 ? "0" : FormatDuration(age);
}

}  // namespace cistern::cli

#endif  // CISTERN_CLI_TEXT_PROTO_TIME_H_
