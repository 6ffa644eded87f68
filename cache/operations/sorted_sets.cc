// The operations on a sorted set.

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/numbers.h"
#include "cache/operations/checks.h"
#include "cache/operations/expiring_write.h"
#include "cache/operations/row.h"

namespace cistern::cache {
namespace {

// More members than any set has, and small enough that two such numbers can be added.
constexpr std::int64_t kBeyondAnyRank = std::int64_t{1} << 52;

// The shortest text that Redis reads as the same double.
std::string ScoreText(double score) { return fmt::format("{}", score); }

absl::Status EncodeSortedSetAdd(const v1::SortedSetAddRequest& add, Encoder& to) {
  if (absl::Status list = to.CheckList("members", add.members_size()); !list.ok()) return list;
  if (add.if_greater() && add.if_less())
    return to.Refuse("set at most one of if_greater and if_less");
  CollectionWrite write{.command = "ZADD",
                        .option = add.if_greater() ? "GT"
                                  : add.if_less()  ? "LT"
                                                   : ""};
  std::vector<std::string> scores;
  scores.reserve(add.members_size());  // So that the views of them stay valid.
  for (const v1::ScoredMember& member : add.members()) {
    if (std::isnan(member.score())) {
      return to.Refuse(fmt::format("members[{}].score must not be NaN", scores.size()));
    }
    write.pairs.insert(write.pairs.end(),
                       {scores.emplace_back(ScoreText(member.score())), member.member()});
  }
  return AddExpiringWrite(write, add, to);
}

absl::Status DecodeSortedSetAdd(const Replies& replies, v1::SortedSetAddResponse& response) {
  response.set_added_count(replies.last.integer);
  return replies.Check(replies.last.is_integer());
}

absl::Status EncodeSortedSetIncrement(const v1::SortedSetIncrementRequest& increment, Encoder& to) {
  if (std::isnan(increment.delta())) return to.Refuse("delta must not be NaN");
  const std::string delta = ScoreText(increment.has_delta() ? increment.delta() : 1);
  return AddExpiringWrite({.command = "ZINCRBY", .pairs = {delta, increment.member()}}, increment,
                          to);
}

// False if `reply` is no score.
bool TakeScore(const redis::Reply& reply, auto& message) {
  double score = 0;
  const bool sound = absl::SimpleAtod(reply.text, &score);
  message.set_score(score);
  return sound;
}

absl::Status DecodeSortedSetIncrement(const Replies& replies,
                                      v1::SortedSetIncrementResponse& response) {
  return replies.Check(TakeScore(replies.last, response));
}

absl::Status EncodeSortedSetRemove(const v1::SortedSetRemoveRequest& remove, Encoder& to) {
  const absl::Status list = to.CheckList("members", remove.members_size());
  return list.ok() ? to.AddWithItems("ZREM", remove.members()) : list;
}

absl::Status DecodeSortedSetRemove(const Replies& replies, v1::SortedSetRemoveResponse& response) {
  response.set_removed_count(replies.last.integer);
  return replies.Check(replies.last.is_integer());
}

absl::Status EncodeSortedSetRange(const v1::SortedSetRangeRequest& range, Encoder& to) {
  if (std::isnan(range.min_score()) || std::isnan(range.max_score())) {
    return to.Refuse("min_score and max_score must not be NaN");
  }
  if (range.offset() < 0 || range.limit() < 0)
    return to.Refuse("offset and limit must not be negative");
  const std::int64_t offset = std::min(range.offset(), kBeyondAnyRank);
  const std::int64_t limit =
      range.limit() == 0 ? kBeyondAnyRank : std::min(range.limit(), kBeyondAnyRank);

  // By rank where that will do, since Redis then need not walk past `offset` members.
  const bool by_score = range.has_min_score() || range.has_max_score();
  const std::string skipped = std::to_string(offset);
  const std::string count = std::to_string(limit);
  std::string first = skipped;
  std::string last = std::to_string(offset + limit - 1);
  if (by_score) {
    first = range.has_min_score() ? ScoreText(range.min_score()) : "-inf";
    last = range.has_max_score() ? ScoreText(range.max_score()) : "inf";
    if (range.reverse()) std::swap(first, last);
  }
  absl::InlinedVector<std::string_view, 10> words = {"ZRANGE", to.key, first, last, "WITHSCORES"};
  if (by_score) words.insert(words.end(), {"BYSCORE", "LIMIT", skipped, count});
  if (range.reverse()) words.emplace_back("REV");
  return to.Add(words);
}

absl::Status DecodeSortedSetRange(const Replies& replies, v1::SortedSetRangeResponse& response) {
  std::vector<redis::Reply>& items = replies.last.items;
  bool sound = replies.last.is_array() && items.size() % 2 == 0;
  for (std::size_t i = 0; sound && i < items.size(); i += 2) {
    v1::ScoredMember& member = *response.add_members();
    member.set_member(std::move(items[i].text));
    sound = TakeScore(items[i + 1], member);
  }
  return replies.Check(sound);
}

absl::Status EncodeSortedSetRank(const v1::SortedSetRankRequest& rank, Encoder& to) {
  absl::Status paid = ChargeForCopies(to.grant, *to.batch.call, rank.member().size());
  if (!paid.ok()) return paid;
  // ZRANK gives the score too only from Redis 7.2 on.
  return to.AddAfterRead({rank.reverse() ? "ZREVRANK" : "ZRANK", to.key, rank.member()},
                         {"ZSCORE", to.key, rank.member()});
}

absl::Status DecodeSortedSetRank(const Replies& replies, v1::SortedSetRankResponse& response) {
  if (replies.first.is_nil() || replies.last.is_nil()) return replies.Check(true);
  response.set_found(true);
  response.set_rank(replies.first.integer);
  return replies.Check(replies.first.is_integer() && TakeScore(replies.last, response));
}

}  // namespace

OperationRows SortedSetRows() {
  using In = v1::Operation;
  return {
      Row("SortedSetAdd", &In::sorted_set_add, kWrites, EncodeSortedSetAdd, DecodeSortedSetAdd),
      Row("SortedSetIncrement", &In::sorted_set_increment, kWrites, EncodeSortedSetIncrement,
          DecodeSortedSetIncrement),
      Row("SortedSetRemove", &In::sorted_set_remove, kWrites, EncodeSortedSetRemove,
          DecodeSortedSetRemove),
      Row("SortedSetRange", &In::sorted_set_range, kReads, EncodeSortedSetRange,
          DecodeSortedSetRange),
      Row("SortedSetRank", &In::sorted_set_rank, kReads, EncodeSortedSetRank, DecodeSortedSetRank),
  };
}

}  // namespace cistern::cache
