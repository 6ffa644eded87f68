#include "cache/near/near_reads.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/container/fixed_array.h"
#include "cache/operations/checks.h"
#include "redis/protocol/slot.h"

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

}  // namespace

NearReads::NearReads(const Grant& grant, std::shared_ptr<redis::CommandBatch> batch,
                     bool may_follow)
    : grant_(grant),
      near_(grant.cache->near()),
      batch_(std::move(batch)),
      may_follow_(may_follow),
      writes_(grant.cache->audience()) {}

void NearReads::Get(std::span<KeyRead* const> reads) {
  if (near_ != nullptr && commands_seen_ < batch_->commands.size()) {
    writes_.Add(*batch_, std::exchange(commands_seen_, batch_->commands.size()));
  }
  while (!reads.empty()) {
    const auto some = reads.first(std::min(reads.size(), Store::kKeysAtOnce));
    reads = reads.subspan(some.size());
    if (near_ != nullptr && some.size() > 1) RecallSmall(some);
    for (KeyRead* read : some) {
      read->near_hit ? Admit(*read, *batch_->allowance) : GetOne(*read);
    }
  }
}

void NearReads::RecallSmall(std::span<KeyRead* const> reads) {
  absl::FixedArray<std::string_view, Store::kKeysAtOnce> keys(reads.size());
  std::ranges::transform(reads, keys.begin(), &KeyRead::key);
  const auto copy = [&](std::size_t index, const Entry& entry) {
    reads[index]->near_hit = true;
    if (!entry.found()) return;
    const std::size_t size = entry.value().size();
    auto* bytes = static_cast<char*>(small_values_.allocate(size, alignof(char)));
    reads[index]->value.Borrow({bytes, entry.value().copy(bytes, size)});
  };
  // The call has paid for values of this size, so they may be copied before they are admitted.
  near_->store().FindSmall(keys, redis::kPrepaidReplyBytes, start_, copy);
}

void NearReads::GetOne(KeyRead& read) {
  const std::string_view key = read.key;
  const bool wanted = near_ != nullptr && near_->Wants(key);
  if (wanted) {
    const Store::Lookup lookup = near_->store().Find(
        key, start_, [&](std::string_view value) { read.value.Own(std::string(value)); });
    read.near_hit = lookup != Store::Lookup::kUnknown;
    if (read.near_hit) return Admit(read, *batch_->allowance);
  }

  Miss& miss = own_.emplace_back(Miss{&read, batch_->allowance});
  if (wanted && near_->Covers(key) && BeginFill(miss)) {
    return followed_.splice(followed_.end(), own_, std::prev(own_.end()));
  }
  miss.command = batch_->Add(redis::Nature::kRead, key, {"GET", key});
  // No transaction: a write between the two revokes the pending fill or erases the entry.
  if (miss.fill != nullptr) batch_->Add(redis::Nature::kRead, key, {"PTTL", key});
}

bool NearReads::BeginFill(Miss& miss) {
  Store::Follower follower;
  if (may_follow_) {
    follower = [self = shared_from_this(), &miss](const Reading* reading) {
      miss.answered = reading != nullptr;
      if (miss.answered && reading->found) {
        miss.read->value.Own(std::string(reading->value));
        self->Admit(*miss.read, *miss.allowance);
      }
      self->Arrive();
    };
  }
  ++awaited_;
  Store::FillTurn turn = near_->store().BeginFill(miss.read->key, start_, std::move(follower));
  if (turn.following) return true;
  --awaited_;
  miss.fill = std::move(turn.fill);
  batch_->primary_only = true;  // A replica may lack a write whose invalidation has come and gone.
  return false;
}

void NearReads::Send(redis::Task done) {
  if (batch_->commands.empty() && followed_.empty()) return done();
  done_ = std::move(done);
  writes_.Add(*batch_, commands_seen_);
  // A batch is answered whole, and no other caller should wait for a node that it does not need.
  const auto leads = [](const Miss& miss) { return miss.fill != nullptr; };
  if (std::ranges::any_of(own_, leads) && SpansNodes(*grant_.cache->client().router(), *batch_)) {
    for (const Miss& miss : own_) {
      if (leads(miss)) miss.fill->DismissFollowers();
    }
  }
  grant_.cache->client().Run(batch_, [self = shared_from_this()] {
    self->writes_.Release();
    self->Collect(self->own_, *self->batch_);
    self->Arrive();
  });
}

void NearReads::Collect(std::list<Miss>& misses, redis::CommandBatch& batch) const {
  for (Miss& miss : misses) {
    redis::Command& get = batch.commands[miss.command];
    if (miss.fill != nullptr) Fill(miss, batch);
    miss.read->failure = get.status;
    if (get.status.ok() && !miss.read->value.Take(get.reply)) {
      miss.read->failure = UnexpectedReply(grant_);
    }
  }
}

void NearReads::Fill(Miss& miss, const redis::CommandBatch& batch) const {
  const auto fill = std::move(miss.fill);
  const redis::Command& get = batch.commands[miss.command];
  const redis::Command& pttl = batch.commands[miss.command + 1];
  if (!get.status.ok() || !(get.reply.is_bulk() || get.reply.is_nil())) return;

  constexpr std::int64_t kNoTtl = -1;
  constexpr auto kLongestTtl = std::chrono::milliseconds(std::chrono::years(100)).count();
  Reading reading{.found = get.reply.is_bulk(), .value = get.reply.text};
  const bool knows_ttl =
      pttl.status.ok() && pttl.reply.is_integer() && pttl.reply.integer >= kNoTtl;
  if (reading.found && knows_ttl) {
    reading.ttl = std::chrono::milliseconds(std::min(pttl.reply.integer, kLongestTtl));
  }
  // A redirect leads to a node that may have no feed.
  const bool may_keep = (!reading.found || (knows_ttl && pttl.server == get.server)) &&
                        !get.redirected && near_->MayKeep(miss.read->key, get.server);
  may_keep ? fill->Fill(reading, Now()) : fill->Share(reading);
}

void NearReads::Arrive() {
  if (--awaited_ > 0) return;
  // A leader may have failed for reasons of its own, such as its deadline.
  std::erase_if(followed_, [](const Miss& miss) { return miss.answered; });
  if (followed_.empty()) return std::exchange(done_, nullptr)();

  const auto retry = std::make_shared<redis::CommandBatch>(batch_->call);
  retry->primary_only = true;
  for (Miss& miss : followed_) {
    retry->allowance = miss.allowance;
    miss.command = retry->Add(redis::Nature::kRead, miss.read->key, {"GET", miss.read->key});
  }
  grant_.cache->Send(retry, [self = shared_from_this(), retry] {
    self->Collect(self->followed_, *retry);
    std::exchange(self->done_, nullptr)();
  });
}

void NearReads::Admit(KeyRead& read, redis::Allowance& allowance) const {
  absl::Status status = AdmitValue(grant_, *batch_->call, allowance, read.value.text().size());
  if (status.ok()) return;
  read.failure = std::move(status);
  std::ignore = std::move(read.value).Release();
}

}  // namespace cistern::cache
