#include "cache/near/near_reads.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <iterator>
#include <utility>

#include "cache/operations/checks.h"
#include "redis/routing/slot.h"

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
    return command.every_primary || shard_of(command) != first;
  });
}

}  // namespace

NearReads::NearReads(const Grant& grant, std::shared_ptr<redis::CommandBatch> batch,
                     bool may_follow)
    : grant_(grant),
      near_(grant.cache->near()),
      batch_(std::move(batch)),
      may_follow_(may_follow) {}

bool NearReads::Get(std::string_view key, Value& value, absl::Status& failure) {
  const bool wanted = near_ != nullptr && near_->Wants(key);
  if (wanted) {
    if (commands_seen_ < batch_->commands.size()) {
      writes_.Add(near_, *batch_, std::exchange(commands_seen_, batch_->commands.size()));
    }
    const Store::Lookup lookup = near_->store().Find(key, start_, value.emplace());
    if (lookup == Store::Lookup::kValue) {
      failure = Admit(value, *batch_->allowance);
    } else {
      value.reset();
    }
    if (lookup != Store::Lookup::kUnknown) return true;
  }

  Miss& miss = own_.emplace_back(Miss{key, &value, &failure, batch_->allowance});
  if (wanted && near_->Covers(key) && Reserve(miss)) {
    followed_.splice(followed_.end(), own_, std::prev(own_.end()));
    return false;
  }
  miss.command = batch_->Add(redis::Nature::kRead, key, {"GET", key});
  // No transaction: a write between the two revokes the placeholder or erases the entry.
  if (miss.placeholder != nullptr) batch_->Add(redis::Nature::kRead, key, {"PTTL", key});
  return false;
}

bool NearReads::Reserve(Miss& miss) {
  Store::Follower follower;
  if (may_follow_) {
    follower = [self = shared_from_this(), &miss](const Reading* reading) {
      miss.answered = reading != nullptr;
      if (miss.answered && reading->found) {
        miss.value->emplace(reading->value);
        *miss.failure = self->Admit(*miss.value, *miss.allowance);
      }
      self->Arrive();
    };
  }
  ++awaited_;
  Store::Reservation reservation = near_->store().Reserve(miss.key, start_, std::move(follower));
  if (reservation.following) return true;
  --awaited_;
  miss.placeholder = std::move(reservation.placeholder);
  batch_->primary_only = true;  // A replica may lack a write whose invalidation has come and gone.
  return false;
}

void NearReads::Send(redis::Task done) {
  if (batch_->commands.empty() && followed_.empty()) return done();
  done_ = std::move(done);
  writes_.Add(near_, *batch_, commands_seen_);
  // A batch is answered whole, and no other caller should wait for a node that it does not need.
  const auto leads = [](const Miss& miss) { return miss.placeholder != nullptr; };
  if (std::ranges::any_of(own_, leads) && SpansNodes(*grant_.cache->client().router(), *batch_)) {
    for (const Miss& miss : own_) {
      if (leads(miss)) miss.placeholder->DismissFollowers();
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
    if (miss.placeholder != nullptr) Fill(miss, batch);
    *miss.failure = get.status;
    if (get.status.ok() && !TakeValue(get.reply, *miss.value)) {
      *miss.failure = UnexpectedReply(grant_);
    }
  }
}

void NearReads::Fill(Miss& miss, const redis::CommandBatch& batch) const {
  const auto placeholder = std::move(miss.placeholder);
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
  const bool may_keep = (knows_ttl || !reading.found) && !get.redirected && near_->Covers(miss.key);
  may_keep ? placeholder->Fill(reading, Now()) : placeholder->Share(reading);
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
    miss.command = retry->Add(redis::Nature::kRead, miss.key, {"GET", miss.key});
  }
  grant_.cache->Send(retry, [self = shared_from_this(), retry] {
    self->Collect(self->followed_, *retry);
    std::exchange(self->done_, nullptr)();
  });
}

absl::Status NearReads::Admit(Value& value, redis::Allowance& allowance) const {
  absl::Status status = AdmitValue(grant_, *batch_->call, allowance, value ? value->size() : 0);
  if (!status.ok()) value.reset();
  return status;
}

}  // namespace cistern::cache
