#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "cistern/client/client.h"
#include "clients/cpp/src/commands.h"
#include "clients/cpp/src/session.h"

namespace cistern::client {
namespace {

using internal::Answer;
using internal::BlockingTime;
using internal::Draft;
using internal::kReads;
using internal::kWrites;
using internal::ReplyOf;
using internal::ToWire;

static_assert(!std::is_constructible_v<Expected, Value>, "a miss must not lift a condition");

void SetExpiry(const Expiry& expiry, auto& request) {
  if (expiry.ttl) *request.mutable_ttl() = ToWire(*expiry.ttl);
  request.set_persist(expiry.persist);
  request.set_refresh_ttl(expiry.refresh_ttl);
}

Value TakeValue(auto& got) {
  return got.found() ? Value(std::move(*got.mutable_value())) : Value();
}

std::optional<Duration> TtlOf(const v1::GetTtlResponse& got) {
  if (!got.found()) return std::nullopt;
  return got.has_ttl() ? internal::FromWire(got.ttl()) : kNever;
}

std::optional<std::int64_t> SumIfFound(const v1::IncrementResponse& got) {
  return got.found() ? std::optional(got.value()) : std::nullopt;
}

std::optional<Rank> RankOf(const v1::SortedSetRankResponse& got) {
  return got.found() ? std::optional(Rank{got.rank(), got.score()}) : std::nullopt;
}

Entries EntriesOf(const v1::HashGetResponse& got) {
  Entries entries;
  for (const v1::HashEntry& entry : got.entries()) entries.emplace(entry.field(), entry.value());
  return entries;
}

std::vector<ScoredMember> MembersOf(const v1::SortedSetRangeResponse& got) {
  std::vector<ScoredMember> members;
  for (const v1::ScoredMember& each : got.members())
    members.push_back({each.member(), each.score()});
  return members;
}

}  // namespace

Request<Value> Client::Get(std::string_view key, bool bypass_near_cache) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_get);
  request.set_bypass_near_cache(bypass_near_cache);
  return draft.Make<Value>(kReads,
                           [](Answer& answer) { return TakeValue(*answer.result->mutable_get()); });
}

Request<bool> Client::Set(std::string_view key, std::string_view value, const SetOptions& options) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_set);
  request.set_value(value.data(), value.size());
  if (options.ttl) *request.mutable_ttl() = ToWire(*options.ttl);
  request.set_keep_ttl(options.keep_ttl);
  request.set_persist(options.persist);
  request.set_if_absent(options.if_absent);
  request.set_if_present(options.if_present);
  if (const Value& expected = options.if_equal.value()) request.set_if_equal(*expected);
  return draft.Make<bool>(kWrites, [](Answer& answer) { return answer.result->set().stored(); });
}

Request<bool> Client::Delete(std::string_view key) {
  Draft draft(*session_);
  draft.OnKey(key, &v1::Operation::mutable_delete_);
  return draft.Make<bool>(kWrites,
                          [](Answer& answer) { return answer.result->delete_().deleted(); });
}

Request<bool> Client::Delete(std::string_view key, std::string_view if_equal) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_delete_);
  request.set_if_equal(std::string(if_equal));
  return draft.Make<bool>(kWrites,
                          [](Answer& answer) { return answer.result->delete_().deleted(); });
}

Request<Value> Client::GetAndDelete(std::string_view key) {
  Draft draft(*session_);
  draft.OnKey(key, &v1::Operation::mutable_get_and_delete);
  return draft.Make<Value>(
      kWrites, [](Answer& answer) { return TakeValue(*answer.result->mutable_get_and_delete()); });
}

Request<Value> Client::GetAndExpire(std::string_view key, Duration ttl) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_get_and_expire);
  *request.mutable_ttl() = ToWire(ttl);
  return draft.Make<Value>(
      kWrites, [](Answer& answer) { return TakeValue(*answer.result->mutable_get_and_expire()); });
}

Request<bool> Client::Exists(std::string_view key) {
  Draft draft(*session_);
  draft.OnKey(key, &v1::Operation::mutable_exists);
  return draft.Make<bool>(kReads, [](Answer& answer) { return answer.result->exists().exists(); });
}

Request<bool> Client::Expire(std::string_view key, Duration ttl) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_expire);
  *request.mutable_ttl() = ToWire(ttl);
  return draft.Make<bool>(kWrites, [](Answer& answer) { return answer.result->expire().found(); });
}

Request<bool> Client::Persist(std::string_view key) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_expire);
  request.set_persist(true);
  return draft.Make<bool>(kWrites, [](Answer& answer) { return answer.result->expire().found(); });
}

Request<std::optional<Duration>> Client::GetTtl(std::string_view key) {
  Draft draft(*session_);
  draft.OnKey(key, &v1::Operation::mutable_get_ttl);
  return draft.Make<std::optional<Duration>>(
      kReads, [](Answer& answer) { return TtlOf(answer.result->get_ttl()); });
}

Request<std::int64_t> Client::Increment(std::string_view key, std::int64_t delta,
                                        std::optional<Duration> ttl) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_increment);
  request.set_delta(delta);
  if (ttl) *request.mutable_ttl() = ToWire(*ttl);
  return draft.Make<std::int64_t>(
      kWrites, [](Answer& answer) { return answer.result->increment().value(); });
}

Request<std::optional<std::int64_t>> Client::IncrementIfPresent(std::string_view key,
                                                                std::int64_t delta) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_increment);
  request.set_delta(delta);
  request.set_if_present(true);
  return draft.Make<std::optional<std::int64_t>>(
      kWrites, [](Answer& answer) { return SumIfFound(answer.result->increment()); });
}

Request<Entries> Client::HashGet(std::string_view key, const Strings& fields,
                                 std::optional<Duration> ttl) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_hash_get);
  request.mutable_fields()->Add(fields.begin(), fields.end());
  if (ttl) *request.mutable_ttl() = ToWire(*ttl);
  return draft.Make<Entries>(ttl ? kWrites : kReads,
                             [](Answer& answer) { return EntriesOf(answer.result->hash_get()); });
}

Request<std::int64_t> Client::HashSet(std::string_view key, const Entries& entries,
                                      const Expiry& expiry) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_hash_set);
  for (const auto& [field, value] : entries) {
    v1::HashEntry& entry = *request.add_entries();
    entry.set_field(field);
    entry.set_value(value);
  }
  SetExpiry(expiry, request);
  return draft.Make<std::int64_t>(
      kWrites, [](Answer& answer) { return answer.result->hash_set().added_count(); });
}

Request<std::int64_t> Client::HashDelete(std::string_view key, const Strings& fields) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_hash_delete);
  request.mutable_fields()->Add(fields.begin(), fields.end());
  return draft.Make<std::int64_t>(
      kWrites, [](Answer& answer) { return answer.result->hash_delete().deleted_count(); });
}

Request<std::int64_t> Client::HashIncrement(std::string_view key, const std::string& field,
                                            std::int64_t delta, const Expiry& expiry) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_hash_increment);
  request.set_field(field);
  request.set_delta(delta);
  SetExpiry(expiry, request);
  return draft.Make<std::int64_t>(
      kWrites, [](Answer& answer) { return answer.result->hash_increment().value(); });
}

Request<std::int64_t> Client::SortedSetAdd(std::string_view key,
                                           const std::vector<ScoredMember>& members, ScoreRule rule,
                                           const Expiry& expiry) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_sorted_set_add);
  for (const auto& [member, score] : members) {
    v1::ScoredMember& added = *request.add_members();
    added.set_member(member);
    added.set_score(score);
  }
  request.set_if_greater(rule == ScoreRule::kIfGreater);
  request.set_if_less(rule == ScoreRule::kIfLess);
  SetExpiry(expiry, request);
  return draft.Make<std::int64_t>(
      kWrites, [](Answer& answer) { return answer.result->sorted_set_add().added_count(); });
}

Request<double> Client::SortedSetIncrement(std::string_view key, const std::string& member,
                                           double delta, const Expiry& expiry) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_sorted_set_increment);
  request.set_member(member);
  request.set_delta(delta);
  SetExpiry(expiry, request);
  return draft.Make<double>(
      kWrites, [](Answer& answer) { return answer.result->sorted_set_increment().score(); });
}

Request<std::int64_t> Client::SortedSetRemove(std::string_view key, const Strings& members) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_sorted_set_remove);
  request.mutable_members()->Add(members.begin(), members.end());
  return draft.Make<std::int64_t>(
      kWrites, [](Answer& answer) { return answer.result->sorted_set_remove().removed_count(); });
}

Request<std::vector<ScoredMember>> Client::SortedSetRange(std::string_view key,
                                                          const Range& range) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_sorted_set_range);
  if (range.min_score) request.set_min_score(*range.min_score);
  if (range.max_score) request.set_max_score(*range.max_score);
  request.set_reverse(range.reverse);
  request.set_offset(range.offset);
  request.set_limit(range.limit);
  return draft.Make<std::vector<ScoredMember>>(
      kReads, [](Answer& answer) { return MembersOf(answer.result->sorted_set_range()); });
}

Request<std::optional<Rank>> Client::SortedSetRank(std::string_view key, const std::string& member,
                                                   bool reverse) {
  Draft draft(*session_);
  auto& request = draft.OnKey(key, &v1::Operation::mutable_sorted_set_rank);
  request.set_member(member);
  request.set_reverse(reverse);
  return draft.Make<std::optional<Rank>>(
      kReads, [](Answer& answer) { return RankOf(answer.result->sorted_set_rank()); });
}

Request<std::vector<Value>> Client::GetMany(const Strings& keys) {
  Draft draft(*session_);
  v1::GetManyRequest request;
  for (const std::string& key : keys) request.add_keys(draft.AddKey(Key(key)));
  return draft.MakeAlone<std::vector<Value>>("GetMany", request, kReads, [](Answer& answer) {
    auto response = answer.As<v1::GetManyResponse>();
    std::vector<Value> values;
    for (v1::GetResponse& got : *response.mutable_results()) values.push_back(TakeValue(got));
    return values;
  });
}

Request<std::int64_t> Client::DeleteMany(const Strings& keys) {
  Draft draft(*session_);
  v1::DeleteManyRequest request;
  for (const std::string& key : keys) request.add_keys(draft.AddKey(Key(key)));
  return draft.MakeAlone<std::int64_t>("DeleteMany", request, kWrites, [](Answer& answer) {
    return answer.As<v1::DeleteManyResponse>().deleted_count();
  });
}

Request<Reply> Client::RunScript(const std::string& name, const Strings& keys,
                                 const Strings& args) {
  Draft draft(*session_);
  v1::RunScriptRequest& request = *draft.operation().mutable_run_script();
  request.set_name(name);
  for (const std::string& key : keys) request.add_keys(draft.AddKey(Key(key)));
  request.mutable_args()->Add(args.begin(), args.end());
  return draft.Make<Reply>(
      kWrites, [](Answer& answer) { return ReplyOf(answer.result->run_script().reply()); });
}

Request<Reply> Client::Publish(std::string_view channel, const std::string& payload) {
  return Execute({"PUBLISH", Key(channel), payload});
}

Request<Reply> Client::Execute(const Strings& args) {
  Draft draft(*session_);
  v1::ExecuteRequest& request = *draft.operation().mutable_execute();
  request.mutable_args()->Add(args.begin(), args.end());
  draft.call().extra_time = BlockingTime(args);
  if (draft.call().extra_time > Duration::zero()) {
    return draft.MakeAlone<Reply>("Execute", request, kWrites, [](Answer& answer) {
      return ReplyOf(answer.As<v1::ExecuteResponse>().reply());
    });
  }
  for (const std::string& key : internal::KeysOf(args)) draft.AddKey(key);
  return draft.Make<Reply>(
      kWrites, [](Answer& answer) { return ReplyOf(answer.result->execute().reply()); });
}

}  // namespace cistern::client
