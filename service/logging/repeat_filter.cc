#include "service/logging/repeat_filter.h"

namespace cistern::service {

void RepeatFilter::Add(const LogRecord& record) {
  if (record.level >= spdlog::level::warn) {
    // The extra byte keeps the fact that the message was cut.
    std::pair key(record.level, std::string(record.message.substr(0, kMaxLogMessageBytes + 1)));
    if (const auto seen = tallies_.find(key); seen != tallies_.end()) {
      ++seen->second.held_back;
      return;
    }
    if (tallies_.size() < kMaxMessages) tallies_.emplace(std::move(key), Tally{record.time});
  }
  write_(record);
}

void RepeatFilter::Flush(spdlog::log_clock::time_point now, Repeats which) {
  for (auto next = tallies_.begin(); next != tallies_.end();) {
    const auto entry = next++;
    auto& [key, tally] = *entry;
    // The wall clock may have been set back.
    if (which == Repeats::kDue && std::chrono::abs(now - tally.since) < kPeriod) continue;
    if (tally.held_back == 0) {
      tallies_.erase(entry);
    } else {
      write_({.time = now, .level = key.first, .message = key.second, .repeated = tally.held_back});
      tally = Tally{now};
    }
  }
}

}  // namespace cistern::service
