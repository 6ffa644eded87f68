#ifndef CISTERN_SERVICE_ADMIN_PROTO_TIME_H_
#define CISTERN_SERVICE_ADMIN_PROTO_TIME_H_

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <chrono>

#include "base/call_context.h"

namespace cistern::service {

inline google::protobuf::Duration ToProto(Duration span) {
  return google::protobuf::util::TimeUtil::NanosecondsToDuration(span.count());
}

inline google::protobuf::Timestamp ToProto(TimePoint when) {
  const Duration since_epoch = std::chrono::system_clock::now().time_since_epoch() - (Now() - when);
  return google::protobuf::util::TimeUtil::NanosecondsToTimestamp(since_epoch.count());
}

// kOff if it is negative. One of over a century counts as a century.
inline Duration FromProto(const google::protobuf::Duration& span) {
  if (span.seconds() < 0 || span.nanos() < 0) return kOff;
  return std::min<std::chrono::seconds>(std::chrono::seconds(span.seconds()),
                                        std::chrono::years(100)) +
         Duration(span.nanos());
}

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_ADMIN_PROTO_TIME_H_
