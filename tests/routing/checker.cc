#include "tests/routing/checker.h"

#include <algorithm>
#include <utility>

namespace cistern::redis::test {

BatchChecker::BatchChecker(std::vector<ModelOperation> operations)
    : operations_(std::move(operations)), histories_(operations_.size()) {}

void BatchChecker::OnSent(int index) {
  Require(!finished_, index, "was sent after its result");
  const bool again = std::exchange(histories_[index].may_be_running, true);
  Require(!again || !operations_[index].writes, index, "is a write that was sent twice");
}

void BatchChecker::OnRefusalRead(int index) { histories_[index].may_be_running = false; }

void BatchChecker::OnRan(int index, std::int64_t stamp) {
  histories_[index].runs.push_back(stamp);
  if (!operations_[index].writes) return;
  Require(histories_[index].runs.size() == 1, index, "is a write that ran twice");
  for (int later = index + 1; later < std::ssize(operations_); ++later) {
    const bool overtaken = operations_[later].writes && !histories_[later].runs.empty();
    Require(!overtaken || !MustPrecede(index, later), index, "ran out of order");
  }
}

void BatchChecker::OnFinished(const std::vector<Result>& results) {
  Require(!std::exchange(finished_, true), 0, "has a second result");
  Require(results.size() == operations_.size(), 0, "is in a batch with too many or few results");
  if (!violation_.empty()) return;
  for (int index = 0; index < std::ssize(results); ++index) {
    const Result& result = results[index];
    const std::vector<std::int64_t>& runs = histories_[index].runs;
    Require(result.kind != Result::Kind::kNone, index, "has no result");
    Require(result.kind != Result::Kind::kReply || std::ranges::count(runs, result.run) == 1, index,
            "has a reply that is not its own");
    Require(result.kind != Result::Kind::kNotApplied || !operations_[index].writes ||
                !histories_[index].may_be_running,
            index, "is said not to have applied, but may have");
    const std::int64_t run = EffectiveRun(index, result);
    for (int earlier = 0; run != 0 && earlier < index; ++earlier) {
      Require(!MustPrecede(earlier, index) || EffectiveRun(earlier, results[earlier]) < run,
              earlier, "ran out of order");
    }
  }
}

bool BatchChecker::MustPrecede(int earlier, int later) const {
  const ModelOperation& first = operations_[earlier];
  const ModelOperation& second = operations_[later];
  const auto is_barrier = [](const ModelOperation& one) { return one.writes && one.keys == 0; };
  if (second.prelude) return false;
  if (is_barrier(first) || is_barrier(second)) return true;
  return (first.keys & second.keys) != 0 && (first.writes || second.writes);
}

std::int64_t BatchChecker::EffectiveRun(int index, const Result& result) const {
  if (!operations_[index].writes) return result.kind == Result::Kind::kReply ? result.run : 0;
  return histories_[index].runs.empty() ? 0 : histories_[index].runs.front();
}

void BatchChecker::Require(bool holds, int index, const char* otherwise) {
  if (!holds && violation_.empty()) {
    violation_ = "operation " + std::to_string(index) + " " + otherwise;
  }
}

}  // namespace cistern::redis::test
