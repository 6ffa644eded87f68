#include "service/calls/slow_call_log.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <string_view>

#include "cache/counters.h"

namespace cistern::service {

std::string TraceIdOf(const rpc::Call& call) {
  // VERSION-TRACEID-PARENTID-FLAGS, in hexadecimal.
  constexpr std::size_t kStart = 3;
  constexpr std::size_t kDigits = 32;
  const std::string_view header = call.Header("traceparent");
  const bool valid = header.find('-') == kStart - 1 &&
                     header.find_first_not_of("0123456789abcdef", kStart) == kStart + kDigits;
  return valid ? std::string(header.substr(kStart, kDigits)) : "";
}

void SlowCallLog::Write(TimePoint start, const cache::Grant& grant, const CallContext& context,
                        const absl::Status& outcome, const std::string& trace_id) {
  const TimePoint now = Now();
  const std::int64_t second = now.time_since_epoch() / std::chrono::seconds(1);
  if (second_.exchange(second) != second) lines_this_second_ = 0;
  if (++lines_this_second_ > kMaxLinesPerSecond) {
    ++left_out_;
    return;
  }

  // Waits on several nodes overlap, so the parts may exceed the whole.
  const Duration total = now - start;
  const Duration redis = std::min(context.redis_time.load(), total);
  const Duration pool = std::min(context.pool_wait.load(), total - redis);
  const auto ms = [](Duration span) { return ToSeconds(span) * 1000; };
  const std::uint64_t left_out = left_out_.exchange(0);
  spdlog::warn(
      "slow call: rpc={} cache={} client={} outcome={} total={:.1f}ms pool={:.1f}ms redis={:.1f}ms "
      "cistern={:.1f}ms{}{}",
      context.caller.rpc, grant.cache->name(), grant.client,
      cache::Outcome(outcome, context.departure()).name(), ms(total), ms(pool), ms(redis),
      ms(total - pool - redis), trace_id.empty() ? "" : " trace_id=" + trace_id,
      left_out == 0 ? "" : fmt::format(" left_out={}", left_out));
}

}  // namespace cistern::service
