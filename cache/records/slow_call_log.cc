#include "cache/records/slow_call_log.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>

#include "pool/histogram.h"

namespace cistern::cache {

void SlowCallLog::Write(const SlowCall& slow) {
  const std::int64_t second = Now().time_since_epoch() / std::chrono::seconds(1);
  if (second_.exchange(second) != second) lines_this_second_ = 0;
  if (++lines_this_second_ > kMaxLinesPerSecond) {
    ++left_out_;
    return;
  }

  // Waits on several nodes overlap, so the parts may exceed the whole.
  const Duration redis = std::min(slow.call.redis_time.load(), slow.total);
  const Duration pool = std::min(slow.call.pool_wait.load(), slow.total - redis);
  const auto ms = [](Duration span) { return ToSeconds(span) * 1000; };
  const std::uint64_t left_out = left_out_.exchange(0);
  spdlog::warn(
      "slow call: rpc={} cache={} client={} outcome={} total={:.1f}ms pool={:.1f}ms redis={:.1f}ms "
      "cistern={:.1f}ms bytes_in={} bytes_out={}{}{}",
      slow.call.caller.rpc, slow.cache, slow.call.caller.client, slow.outcome.name(),
      ms(slow.total), ms(pool), ms(redis), ms(slow.total - pool - redis), slow.request_bytes,
      slow.response_bytes, slow.trace_id.empty() ? "" : " trace_id=" + slow.trace_id,
      left_out == 0 ? "" : fmt::format(" left_out={}", left_out));
}

}  // namespace cistern::cache
