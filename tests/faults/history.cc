#include "tests/faults/history.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"

namespace cistern::test {
namespace {

using Fate = Event::Fate;
using Kind = Event::Kind;

// Checks the events of one key.
class KeyChecker {
 public:
  KeyChecker(const History& history, const std::string& key,
             const std::vector<const Event*>& events, std::vector<std::string>& violations)
      : history_(history), key_(key), events_(events), violations_(violations) {}

  void Check() {
    for (const Event* event : events_) {
      if (event->fate == Fate::kOverdue) Report("a call outlived its deadline: ", event->error);
      if (event->kind == Kind::kSet || event->kind == Kind::kAppend) writes_[event->tag] = event;
    }
    if (history_.counters.contains(key_)) return CheckCounter(history_.counters.at(key_));
    if (history_.logs.contains(key_)) return CheckLog(history_.logs.at(key_));
    for (const Event* event : events_) {
      if (event->kind == Kind::kGet && event->fate == Fate::kDone) CheckRead(*event);
    }
    CheckOwnOrder();
  }

 private:
  template <typename... Words>
  void Report(const Words&... words) {
    violations_.push_back(absl::StrCat(key_, ": ", words...));
  }

  // Acknowledged, and at no time when Redis could lose it.
  bool IsDurable(const Event& write) const {
    return write.fate == Fate::kDone &&
           std::ranges::none_of(history_.failovers, [&](const Failover& failover) {
             return write.end >= failover.start && write.start <= failover.end &&
                    failover.keys.contains(key_);
           });
  }

  // The write that left `tag` in Redis; null, with a report, if none should have.
  const Event* WriteOf(const std::string& tag) {
    const auto found = writes_.find(tag);
    if (found == writes_.end()) {
      Report("it gave ", tag, ", which belongs to another key");
    } else if (found->second->fate == Fate::kRefused) {
      Report("the refused write ", tag, " was applied: ", found->second->error);
    } else {
      return found->second;
    }
    return nullptr;
  }

  void CheckRead(const Event& read) {
    Instant written = Instant::min();
    if (!read.tag.empty()) {
      const Event* write = WriteOf(read.tag);
      if (write == nullptr) return;
      if (write->start > read.end) Report("it gave ", read.tag, " before that was written");
      // One without an answer may apply at any later time.
      written = write->fate == Fate::kDone ? write->end : Instant::max();
    }
    for (const auto& [tag, later] : writes_) {
      if (later->start > written && later->end < read.start && IsDurable(*later)) {
        return Report("it gave the stale '", read.tag, "' after ", tag, " was acknowledged");
      }
    }
  }

  // A caller's events are in the order sent, which holds whether or not it waited in between.
  void CheckOwnOrder() {
    std::map<int, const Event*> last_write;
    for (const Event* event : events_) {
      if (event->fate != Fate::kDone) continue;
      const Event*& last = last_write[event->caller];
      if (event->kind == Kind::kSet && IsDurable(*event)) last = event;
      const auto seen = writes_.find(event->tag);
      if (event->kind != Kind::kGet || seen == writes_.end()) continue;
      const Event* write = seen->second;
      if (write->caller != event->caller || write->fate != Fate::kDone) continue;
      if (write > event) Report("a read saw ", write->tag, ", which its caller sent later");
      if (last == nullptr || write >= last) continue;
      const bool found_by_time = write->end < last->start && last->end < event->start;
      if (!found_by_time) Report("a read overtook its caller's write ", last->tag);
    }
  }

  void CheckCounter(const History::Counter& counter) {
    std::int64_t most = counter.first;
    std::set<std::int64_t> durable;
    for (const Event* event : events_) most += event->fate == Fate::kRefused ? 0 : 1;
    for (const Event* event : events_) {
      if (event->fate == Fate::kDone && (event->number <= counter.first || event->number > most)) {
        Report("it counted to ", event->number, ", which belongs to another key or is too high");
      }
      if (IsDurable(*event) && !durable.insert(event->number).second) {
        Report("two increments gave ", event->number);
      }
    }
    if (counter.last > most) Report("an increment was applied twice, or though refused");
    if (counter.last < counter.first + std::ssize(durable)) Report("an increment was lost");
  }

  void CheckLog(const std::vector<std::string>& log) {
    std::map<std::string, std::int64_t> positions;
    for (std::size_t i = 0; i < log.size(); ++i) {
      WriteOf(log[i]);
      if (!positions.emplace(log[i], i + 1).second) Report(log[i], " was applied twice");
    }
    std::map<int, std::int64_t> last_of_caller;
    for (const Event* event : events_) {
      if (event->fate != Fate::kDone) continue;
      const auto found = positions.find(event->tag);
      if (found == positions.end()) {
        if (IsDurable(*event)) Report("the acknowledged ", event->tag, " was lost");
        continue;
      }
      if (found->second != event->number) Report(event->tag, " got the reply to another write");
      if (std::exchange(last_of_caller[event->caller], found->second) > found->second) {
        Report(event->tag, " overtook an earlier write of its caller");
      }
    }
  }

  const History& history_;
  const std::string& key_;
  const std::vector<const Event*>& events_;
  std::vector<std::string>& violations_;
  std::map<std::string, const Event*> writes_;  // By tag.
};

}  // namespace

std::vector<std::string> FindViolations(const History& history) {
  std::map<std::string, std::vector<const Event*>> events_by_key;
  for (const auto& entry : history.counters) events_by_key[entry.first];
  for (const auto& entry : history.logs) events_by_key[entry.first];
  for (const Event& event : history.events) events_by_key[event.key].push_back(&event);
  std::vector<std::string> violations;
  for (const auto& [key, events] : events_by_key) {
    KeyChecker(history, key, events, violations).Check();
  }
  return violations;
}

}  // namespace cistern::test
