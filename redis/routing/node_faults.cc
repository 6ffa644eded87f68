#include "redis/routing/node_faults.h"

#include <algorithm>
#include <utility>

#include "base/errors.h"

namespace cistern::redis {

void AddNews(NodeNews item, std::vector<NodeNews>& news) {
  for (NodeNews& earlier : news) {
    if (earlier.kind != item.kind || earlier.node != item.node) continue;
    // Silence is what keeps later calls from waiting for the node.
    if (!IsSilence(CauseOf(earlier.cause))) earlier = std::move(item);
    return;
  }
  news.push_back(std::move(item));
}

void BlameNode(const Command& command, const CommandRoute& route, const Verdict& verdict,
               bool uses_replicas, const NodeMap& nodes, std::vector<NodeNews>& news) {
  using Kind = NodeNews::Kind;
  if (route.withheld) return;
  if (verdict.node_is_read_only) AddNews({Kind::kReadOnly, route.node}, news);
  const bool steers_shards = nodes.shard_count() > 1 &&
                             (route.anywhere || command.progress != Command::Progress::kAnswered);
  if (!uses_replicas && !steers_shards) return;
  if (verdict.blame == Verdict::Blame::kPerhapsNode) AddNews({Kind::kDoubtful, route.node}, news);
  if (verdict.blame == Verdict::Blame::kNode) {
    AddNews({uses_replicas ? Kind::kFailedReads : Kind::kFailed, route.node, command.status}, news);
  }
}

void SilentNodes::NoteStalled(NodeId node, const absl::Status& cause) {
  if (std::ranges::count(stalled_, node, &Stalled::node) == 0) stalled_.push_back({node, cause});
}

absl::Status SilentNodes::Check(NodeId node, const NodeMap& nodes,
                                absl::FunctionRef<bool()> others_wait) const {
  const auto stalled = std::ranges::find(stalled_, node, &Stalled::node);
  if (stalled != stalled_.end()) return stalled->cause;
  if (nodes.IsSound(node) || nodes.shard_count() < 2) return absl::OkStatus();
  // A silent shard must not hold up the others' operations. A batch for that shard alone may still
  // be part of a larger call or stream, so it too fails, but only once a probe has timed out.
  const NodeMap::Silence silence = nodes.SilenceOf(node);
  if (silence.cause.ok() || (!silence.confirmed && !others_wait())) return absl::OkStatus();
  return Annotate(silence.cause, "not sent, since the node is silent");
}

}  // namespace cistern::redis
