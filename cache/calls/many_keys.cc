#include "cache/calls/many_keys.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "base/errors.h"
#include "cache/calls/lookup_tally.h"
#include "cache/calls/results.h"
#include "cache/claims/drop_claim.h"
#include "cache/near/near_reads.h"
#include "cache/operations/checks.h"

namespace cistern::cache {
namespace {

using Keys = google::protobuf::RepeatedPtrField<std::string>;

absl::Status CheckKeys(const Grant& grant, CallContext& call, const Keys& keys) {
  const auto empty = std::ranges::find(keys, std::string_view());
  if (empty == keys.end()) return AdmitItems(grant, call, keys.size(), "keys");
  return Invalid(grant, fmt::format("keys[{}] must not be empty", empty - keys.begin()));
}

// The commands for many keys, and the room for their replies.
struct KeyCommands {
  KeyCommands(const Grant& grant, std::shared_ptr<CallContext> call)
      : batch(std::move(call)),
        allowance(static_cast<std::int64_t>(grant.limits.max_message_size)),
        one_each(grant.settings->deployment.cluster.has_value()) {
    batch.allowance = &allowance;
  }

  // In a cluster each key has its own command: even keys of one slot part while it migrates.
  void Add(redis::Nature nature, std::string_view for_one, std::string_view for_all,
           const Keys& keys) {
    if (one_each) {
      batch.Reserve(keys.size());
      for (const std::string& key : keys) batch.Add(nature, key, {for_one, key});
    } else if (!keys.empty()) {
      std::vector<std::string_view> args = {for_all};
      args.insert(args.end(), keys.begin(), keys.end());
      batch.Add(nature, redis::Args(args).subspan(1), args);
    }
  }

  redis::CommandBatch batch;
  redis::Allowance allowance;
  const bool one_each;
};

std::vector<KeyRead> ReadsOf(const Keys& keys) {
  std::vector<KeyRead> reads(keys.size());
  for (int i = 0; i < keys.size(); ++i) reads[i].key = keys[i];
  return reads;
}

absl::Status Respond(const Grant& grant, std::span<KeyRead> reads, EncodedResponse& response) {
  std::size_t bytes = 0;
  for (const KeyRead& read : reads) {
    // A key of another type is a miss, as it is to MGET.
    if (!read.failure.ok() && RedisWordOf(read.failure) != "WRONGTYPE") return read.failure;
    bytes += kBareResultBytes + read.value.text().size();
  }
  response.Expect(bytes);
  LookupTally lookups(*grant.cache);
  for (KeyRead& read : reads) {
    lookups.Add(read);
    response.AddValue(EncodedResponse::Of::kGetMany, std::move(read.value));
  }
  return response.size() <= grant.limits.max_message_size ? absl::OkStatus() : ReplyTooLarge(grant);
}

absl::Status TakeValues(const Grant& grant, KeyCommands& commands, const Keys& keys,
                        EncodedResponse& response) {
  std::vector<KeyRead> reads = ReadsOf(keys);
  auto read = reads.begin();
  for (redis::Command& command : commands.batch.commands) {
    if (!command.status.ok()) {
      if (!commands.one_each) return command.status;
      (read++)->failure = command.status;
      continue;
    }
    for (redis::Reply& reply :
         commands.one_each ? std::span(&command.reply, 1) : std::span(command.reply.items)) {
      if (read == reads.end() || !read->value.Take(reply)) return UnexpectedReply(grant);
      ++read;
    }
  }
  return read == reads.end() ? Respond(grant, reads, response) : UnexpectedReply(grant);
}

// Each key is read alone, since the near cache keeps it with its own TTL.
void GetManyNear(GrantPtr grant, std::shared_ptr<KeyCommands> commands, const Keys& keys,
                 EncodedResponse& response, Done done) {
  std::vector<KeyRead> reads = ReadsOf(keys);
  std::vector<KeyRead*> pointers(reads.size());
  std::iota(pointers.begin(), pointers.end(), reads.data());
  const auto near = std::make_shared<NearReads>(
      *grant, std::shared_ptr<redis::CommandBatch>(commands, &commands->batch),
      /*may_follow=*/true);
  near->Get(pointers);
  near->Send([grant, reads = std::move(reads), &response, done = std::move(done)]() mutable {
    done(Respond(*grant, reads, response));
  });
}

// The first `key_count` commands drop the claims.
absl::Status SumDeletions(const redis::CommandBatch& batch, int key_count,
                          v1::DeleteManyResponse& response) {
  absl::Status failure;
  std::uint64_t deleted = 0;
  const std::span commands(batch.commands);
  for (const redis::Command& command : commands.subspan(key_count)) {
    if (command.status.ok()) {
      deleted += command.reply.integer;
    } else if (failure.ok() || ReasonOf(command.status) == Reason::kOutcomeUnknown) {
      failure = command.status;
    }
  }
  response.set_deleted_count(static_cast<std::int64_t>(deleted));
  if (failure.ok()) {
    for (const redis::Command& drop : commands.first(key_count)) {
      failure.Update(OutcomeOfClaimDrop(drop));
    }
    return failure;
  }
  if (deleted == 0) return failure;
  // The other reasons would say that nothing was changed.
  return MakeError(
      Reason::kOutcomeUnknown,
      fmt::format("only {} of the keys are known to be deleted: {}", deleted, MessageOf(failure)),
      RedisWordOf(failure));
}

}  // namespace

void GetMany(GrantPtr grant, std::shared_ptr<CallContext> call, const v1::GetManyRequest& request,
             EncodedResponse& response, Done done) {
  done = Counted(grant, call, OperationKind::kGetMany, std::move(done));
  absl::Status status = grant->Require(Access::kRead, "GetMany");
  if (status.ok()) status = CheckKeys(*grant, *call, request.keys());
  if (!status.ok()) return done(status);

  const auto commands = std::make_shared<KeyCommands>(*grant, std::move(call));
  const std::shared_ptr<NearCache>& near = grant->cache->near();
  if (near != nullptr && !request.bypass_near_cache() &&
      std::ranges::any_of(request.keys(), [&](const auto& key) { return near->Wants(key); })) {
    return GetManyNear(grant, commands, request.keys(), response, std::move(done));
  }
  commands->Add(redis::Nature::kRead, "GET", "MGET", request.keys());
  grant->cache->Send({commands, &commands->batch},
                     [grant, commands, &request, &response, done = std::move(done)]() mutable {
                       done(TakeValues(*grant, *commands, request.keys(), response));
                     });
}

void DeleteMany(GrantPtr grant, std::shared_ptr<CallContext> call,
                const v1::DeleteManyRequest& request, v1::DeleteManyResponse& response, Done done) {
  done = Counted(grant, call, OperationKind::kDeleteMany, std::move(done));
  absl::Status status = grant->Require(Access::kWrite, "DeleteMany");
  if (status.ok()) status = CheckKeys(*grant, *call, request.keys());
  if (!status.ok()) return done(status);

  const auto commands = std::make_shared<KeyCommands>(*grant, std::move(call));
  for (const std::string& key : request.keys()) AddClaimDrop(key, commands->batch);
  commands->Add(redis::Nature::kWrite, "DEL", "DEL", request.keys());
  grant->cache->Send({commands, &commands->batch},
                     [commands, &request, &response, done = std::move(done)]() mutable {
                       done(SumDeletions(commands->batch, request.keys_size(), response));
                     });
}

}  // namespace cistern::cache
