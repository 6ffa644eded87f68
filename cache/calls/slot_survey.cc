#include "cache/calls/slot_survey.h"

#include <array>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "base/join.h"
#include "redis/pooling/identity.h"

namespace cistern::cache {
namespace {

using SlotViews = std::vector<absl::StatusOr<std::string>>;

// A primary's id, epoch and slots, from its own line of CLUSTER NODES. No other node can tell that
// a slot of it is migrating.
absl::StatusOr<std::string> OwnSlotsOf(const redis::Command& nodes, std::size_t shard_count) {
  constexpr std::size_t kFlags = 2;
  constexpr std::size_t kEpoch = 6;
  constexpr std::size_t kFirstSlot = 8;
  if (IsDeniedCommand(nodes.status)) return "";
  if (!nodes.status.ok()) return nodes.status;
  std::string own;
  std::size_t owners = 0;
  for (const absl::string_view line : absl::StrSplit(nodes.reply.text, '\n')) {
    const std::vector<absl::string_view> words = absl::StrSplit(line, ' ');
    if (words.size() <= kFirstSlot) continue;
    ++owners;
    if (!absl::StrContains(words[kFlags], "myself")) continue;
    const std::string slots = absl::StrJoin(words.begin() + kFirstSlot, words.end(), " ");
    if (!absl::StrContains(slots, "["))
      own = absl::StrCat(words[0], " ", words[kEpoch], " ", slots);
  }
  if (!own.empty() && owners == shard_count) return own;
  return MakeError(Reason::kRedisNotReady, "slots are moving between the cluster's nodes");
}

// From INFO and, in a cluster, CLUSTER NODES. A cursor means nothing to another process, even one
// at the same address with the same keys.
absl::StatusOr<std::string> ViewOfPrimary(const redis::CommandBatch& batch, std::size_t shards) {
  const redis::Command& info = batch.commands.front();
  if (!info.status.ok() && !IsDeniedCommand(info.status)) return info.status;
  const absl::StatusOr<std::string> slots =
      batch.commands.size() > 1 ? OwnSlotsOf(batch.commands.back(), shards) : "";
  if (!slots.ok()) return slots.status();
  return absl::StrCat(redis::ServerOfInfo(info.reply), " ", *slots);
}

absl::StatusOr<std::string> JoinSlotViews(const redis::Topology& topology, const SlotViews& views) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < topology.shards.size(); ++i) {
    if (!views[i].ok()) return views[i].status();
    const redis::Topology::Shard& shard = topology.shards[i];
    parts.push_back(absl::StrCat(shard.primary->address().ToString(), " ", *views[i]));
  }
  return absl::StrCat(absl::StrJoin(parts, ","), " ", absl::HashOf(topology.shard_of_slot));
}

}  // namespace

void SurveySlots(const GrantPtr& grant, std::shared_ptr<CallContext> call,
                 absl::AnyInvocable<void(absl::StatusOr<std::string>)> done) {
  grant->cache->client().router()->Await([grant, call = std::move(call), done = std::move(done)](
                                             const redis::Router::TopologyPtr& topology) mutable {
    const std::size_t count = topology->shards.size();
    if (count == 0) return done(topology->error);
    const auto views =
        Join<SlotViews>(SlotViews(count, std::string()),
                        [grant, topology, done = std::move(done)](const SlotViews& all) mutable {
                          absl::StatusOr<std::string> survey = JoinSlotViews(*topology, all);
                          if (!survey.ok()) grant->cache->client().router()->Refresh();
                          done(std::move(survey));
                        });
    for (std::size_t i = 0; i < count; ++i) {
      const auto batch = std::make_shared<redis::CommandBatch>(call);
      batch->node = topology->shards[i].primary;
      using Words = std::array<std::string_view, 2>;
      batch->Add(redis::Nature::kRead, redis::Args(), Words{"INFO", "server"});
      if (grant->settings->deployment.cluster) {
        batch->Add(redis::Nature::kRead, redis::Args(), Words{"CLUSTER", "NODES"});
      }
      grant->cache->Send(batch, [views, batch, i, count]() mutable {
        (*views)[i] = ViewOfPrimary(*batch, count);
      });
    }
  });
}

}  // namespace cistern::cache
