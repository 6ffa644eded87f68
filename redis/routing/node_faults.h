#ifndef CISTERN_REDIS_ROUTING_NODE_FAULTS_H_
#define CISTERN_REDIS_ROUTING_NODE_FAULTS_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "redis/protocol/command_batch.h"
#include "redis/routing/node_map.h"
#include "redis/routing/route.h"
#include "redis/routing/verdict.h"

namespace cistern::redis {

// What a batch's failures show about the nodes, and other calls should know.
struct NodeNews {
  enum class Kind {
    kStaleTopology,  // Asks for a discovery. It names no node.
    kReadOnly,       // The node's connections should be replaced.
    kDoubtful,       // A call ended while it waited for a connection.
    kFailed,         // With `cause`.
    kFailedReads,    // The same, and reads that have another choice should keep away.
  };

  Kind kind;
  NodeId node = NodeId::kNone;
  absl::Status cause;
};

// Adds `item` to `news`, in place of an earlier one of its kind about its node.
void AddNews(NodeNews item, std::vector<NodeNews>& news);

// Adds what the failure of `command` shows about its node. A node is blamed only where its health
// steers anything: among replicas, or among shards.
void BlameNode(const Command& command, const CommandRoute& route, const Verdict& verdict,
               bool uses_replicas, const NodeMap& nodes, std::vector<NodeNews>& news);

// Keeps one batch from waiting for nodes that are known not to answer.
class SilentNodes {
 public:
  // A node that has stalled once costs the batch no second wait.
  void NoteStalled(NodeId node, const absl::Status& cause);

  // Why nothing should be sent to `node`; OK if there is no such reason. `others_wait` says whether
  // the batch also has commands for other nodes.
  absl::Status Check(NodeId node, const NodeMap& nodes,
                     absl::FunctionRef<bool()> others_wait) const;

 private:
  struct Stalled {
    NodeId node;
    absl::Status cause;
  };

  std::vector<Stalled> stalled_;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_ROUTING_NODE_FAULTS_H_
