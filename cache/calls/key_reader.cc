#include "cache/calls/key_reader.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/fixed_array.h"
#include "base/errors.h"
#include "cache/operations/checks.h"
#include "redis/io/answer.h"
#include "redis/routing/router.h"

namespace cistern::cache {
namespace {

bool SpansNodes(const redis::Router& router, const redis::CommandBatch& batch) {
  if (!router.is_cluster()) return false;
  const redis::Router::TopologyPtr topology = router.Current();
  const auto shard_of = [&](const redis::Command& command) {
    const redis::Args keys = batch.KeysOf(command);
    return topology->ShardOf(keys.empty() ? 0 : redis::SlotOf(keys.front()));
  };
  const redis::Topology::Shard* first = shard_of(batch.commands.front());
  return std::ranges::any_of(batch.commands, [&](const redis::Command& command) {
    return command.spread.fans_out() || shard_of(command) != first;
  });
}

// From PTTL. Empty if that failed or the key was gone; kOff if the key has no TTL.
std::optional<Duration> TtlOf(const redis::Command& pttl) {
  constexpr std::int64_t kNoTtl = -1;
  constexpr auto kLongestTtl = std::chrono::milliseconds(std::chrono::years(100)).count();
  if (!pttl.status.ok() || !pttl.reply.is_integer() || pttl.reply.integer < kNoTtl) return {};
  if (pttl.reply.integer == kNoTtl) return kOff;
  return std::chrono::milliseconds(std::min(pttl.reply.integer, kLongestTtl));
}

}  // namespace

KeyReader::KeyReader(const Grant& grant, redis::CommandBatch& batch, bool only_reads)
    : grant_(grant),
      near_(grant.cache->near().get()),
      batch_(batch),
      only_reads_(only_reads),
      writes_(grant.cache->audience()) {}

void KeyReader::Read(std::span<KeyRead* const> reads, Options options) {
  const auto wanted = [this](const KeyRead* read) { return near_->Wants(read->key); };
  if (near_ != nullptr && !options.bypass_near_cache && !batch_.in_transaction() &&
      std::ranges::any_of(reads, wanted)) {
    return ReadNear(reads, options);
  }
  if (asked_.empty()) asked_.reserve(reads.size());
  // In a cluster each key has its own command: even keys of one slot part while it migrates.
  if (options.all_or_none && !grant_.settings->deployment.cluster) return AskTogether(reads);
  if (batch_.commands.empty()) batch_.Reserve(reads.size());
  for (KeyRead* read : reads) Ask(*read, batch_);
}

void KeyReader::ForgetTruncated() {
  while (!asked_.empty() && asked_.back().command >= batch_.commands.size()) asked_.pop_back();
}

void KeyReader::Ask(KeyRead& read, redis::CommandBatch& batch) {
  const auto index =
      static_cast<std::uint32_t>(batch.Add(redis::Nature::kRead, read.key, {"GET", read.key}));
  asked_.push_back({&read, static_cast<std::uint32_t>(batch.commands.size() - 1),
                    batch.in_transaction() ? index : Asked::kWholeReply});
  if (read.wants_expiry) AskForTtl(read.key, batch);
}

void KeyReader::AskForTtl(std::string_view key, redis::CommandBatch& batch) {
  batch.Add(redis::Nature::kRead, key, {"PTTL", key});
}

void KeyReader::AskTogether(std::span<KeyRead* const> reads) {
  if (reads.empty()) return;
  const auto command = static_cast<std::uint32_t>(batch_.commands.size());
  absl::FixedArray<std::string_view> args(reads.size() + 1);
  args[0] = "MGET";
  for (std::uint32_t i = 0; i < reads.size(); ++i) {
    args[i + 1] = reads[i]->key;
    asked_.push_back({reads[i], command, i});
  }
  batch_.Add(redis::Nature::kRead, redis::Args(args).subspan(1), args);
}

void KeyReader::ReadNear(std::span<KeyRead* const> reads, Options options) {
  // The batch's earlier writes must be out of the near cache before it is asked.
  if (commands_seen_ < batch_.commands.size()) {
    writes_.Add(batch_, std::exchange(commands_seen_, batch_.commands.size()));
  }
  while (!reads.empty()) {
    const auto some = reads.first(std::min(reads.size(), Store::kKeysAtOnce));
    reads = reads.subspan(some.size());
    if (some.size() > 1) RecallSmall(some);
    for (KeyRead* read : some) {
      const std::size_t followed = following_.size();
      if (read->near_hit) {
        Pay(*read, read->value.text().size(), *batch_.allowance);
      } else {
        RecallOrAsk(*read);
      }
      // A read that now follows another is not this thread's to look at.
      if (options.all_or_none && followed == following_.size() && !read->failure.ok()) return;
    }
  }
}

void KeyReader::RecallSmall(std::span<KeyRead* const> reads) {
  absl::FixedArray<std::string_view, Store::kKeysAtOnce> keys(reads.size());
  std::ranges::transform(reads, keys.begin(), &KeyRead::key);
  const auto copy = [&](std::size_t index, const Entry& entry) {
    reads[index]->near_hit = true;
    if (!entry.found()) return;
    reads[index]->expiry = entry.key_expiry;
    const std::size_t size = entry.value().size();
    auto* bytes = static_cast<char*>(small_values_.allocate(size, alignof(char)));
    reads[index]->value.Borrow({bytes, entry.value().copy(bytes, size)});
  };
  // Admission has charged the call for values of this size, so they may be copied at once.
  near_->store().FindSmall(keys, redis::kPrepaidReplyBytes, start_, copy);
}

void KeyReader::RecallOrAsk(KeyRead& read) {
  if (!near_->Wants(read.key)) return Ask(read, batch_);
  const auto copy = [&](std::string_view value) {
    if (Pay(read, value.size(), *batch_.allowance)) read.value.Own(std::string(value));
  };
  read.near_hit =
      near_->store().Find(read.key, start_, copy, &read.expiry) != Store::Lookup::kUnknown;
  if (read.near_hit) return;
  // A fill has the key twice more: in PTTL, and in the store.
  const bool fills =
      near_->Covers(read.key) && ChargeForCopies(grant_, *batch_.call, 2 * read.key.size()).ok();
  fills ? LeadOrFollow(read) : Ask(read, batch_);
}

void KeyReader::LeadOrFollow(KeyRead& read) {
  Following& following = following_.emplace_back(Following{&read, batch_.allowance});
  const auto follow = [this, &following](const Reading* reading) {
    following.answered = reading != nullptr;
    if (following.answered && reading->found &&
        Pay(*following.read, reading->value.size(), *following.allowance)) {
      following.read->value.Own(std::string(reading->value));
      following.read->expiry = After(Now(), reading->ttl);
    }
    Arrive();
  };
  ++awaited_;
  Store::FillTurn turn =
      near_->store().BeginFill(read.key, start_, only_reads_ ? follow : Store::Follower());
  if (turn.following) return;
  --awaited_;
  following_.pop_back();

  batch_.primary_only = true;  // A replica may lack a write whose invalidation has come and gone.
  Ask(read, batch_);
  if (turn.fill == nullptr) return;
  leading_.push_back({read.key, asked_.back().command, std::move(turn.fill)});
  // No transaction: a write between GET and PTTL revokes the fill or erases the entry.
  if (!read.wants_expiry) AskForTtl(read.key, batch_);
}

bool KeyReader::Pay(KeyRead& read, std::size_t bytes, redis::Allowance& allowance) const {
  const absl::Status paid = PayForValue(*batch_.call, allowance, bytes);
  if (!paid.ok()) read.failure = Annotate(paid, "cache " + grant_.cache->name());
  return paid.ok();
}

void KeyReader::Send(const std::shared_ptr<void>& owner, redis::Task done) {
  if (batch_.commands.empty() && following_.empty()) return done();
  owner_ = owner;
  done_ = std::move(done);
  writes_.Add(batch_, commands_seen_);
  // A batch is answered whole, and no other caller should wait for a node that it does not need.
  if (!leading_.empty() && SpansNodes(*grant_.cache->client().router(), batch_)) {
    for (const Leading& leading : leading_) leading.fill->DismissFollowers();
  }
  grant_.cache->client().Run({owner, &batch_}, [this] {
    writes_.Release();
    for (const Leading& leading : leading_) FillNearCache(leading);
    leading_.clear();
    TakeReplies(batch_);
    Arrive();
  });
}

void KeyReader::FillNearCache(const Leading& leading) const {
  const redis::Command& get = batch_.commands[leading.command];
  const redis::Command& pttl = batch_.commands[leading.command + 1];
  if (!get.status.ok() || !(get.reply.is_bulk() || get.reply.is_nil())) return;

  const std::optional<Duration> ttl = TtlOf(pttl);
  const Reading reading{.found = get.reply.is_bulk(),
                        .value = get.reply.text,
                        .ttl = get.reply.is_bulk() ? ttl.value_or(kOff) : kOff};
  // A redirect leads to a node that may have no feed.
  const bool may_keep = (!reading.found || (ttl && pttl.server == get.server)) && !get.redirected &&
                        near_->MayKeep(leading.key, get.server);
  may_keep ? leading.fill->Fill(reading, Now()) : leading.fill->Share(reading);
}

void KeyReader::TakeReplies(redis::CommandBatch& batch) {
  for (const auto& [read, index, element] : asked_) {
    redis::Command& command = batch.commands[index];
    redis::Reply* reply = &command.reply;
    if (element != Asked::kWholeReply) {
      reply = element < reply->items.size() ? &reply->items[element] : nullptr;
    }
    if (!command.status.ok()) {
      read->failure = command.status;
    } else if (reply != nullptr && reply->is_error()) {
      read->failure = InnerError(grant_, *reply);
    } else if (reply == nullptr || !read->value.Take(*reply)) {
      read->failure = UnexpectedReply(grant_);
    } else if (read->wants_expiry) {
      read->expiry = After(Now(), TtlOf(batch.commands[index + 1]).value_or(kOff));
    }
  }
  asked_.clear();
}

void KeyReader::Arrive() {
  if (--awaited_ > 0) return;
  // A leader may have failed for reasons of its own, such as its deadline.
  std::erase_if(following_, [](const Following& following) { return following.answered; });
  if (following_.empty()) {
    const std::shared_ptr<void> owner = std::move(owner_);
    return std::exchange(done_, nullptr)();
  }

  const auto retry = std::make_shared<redis::CommandBatch>(batch_.call);
  retry->primary_only = true;
  for (const Following& following : std::exchange(following_, {})) {
    retry->allowance = following.allowance;
    Ask(*following.read, *retry);
  }
  awaited_ = 1;
  grant_.cache->Send(retry, [this, retry] {
    TakeReplies(*retry);
    Arrive();
  });
}

}  // namespace cistern::cache
