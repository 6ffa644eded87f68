#include "redis/routing/router_map.h"

#include <algorithm>

namespace cistern::redis {

NodeId RouterMap::IdOf(Node& node) {
  const auto position = std::ranges::find(nodes_, &node) - nodes_.begin();
  if (position == std::ssize(nodes_)) nodes_.push_back(&node);
  return static_cast<NodeId>(position);
}

NodeId RouterMap::Adopt(const std::shared_ptr<Node>& node) {
  if (!node) return NodeId::kNone;
  if (std::ranges::find(kept_, node) == kept_.end()) kept_.push_back(node);
  return IdOf(*node);
}

std::shared_ptr<const void> RouterMap::Keep(NodeId id) const {
  if (kept_.empty()) return topology_;
  return (*this)[id].shared_from_this();
}

void RouterMap::Update() {
  Router::TopologyPtr latest = router_->Current();
  if (latest == topology_) return;
  for (Node* node : nodes_) Adopt(node->shared_from_this());
  topology_ = std::move(latest);
}

Duration RouterMap::command_timeout() const {
  return router_->profile().tuning.Get()->command_timeout;
}

NodeMap::Silence RouterMap::SilenceOf(NodeId node) const {
  auto [cause, confirmed] = (*this)[node].health().silence();
  return {std::move(cause), confirmed};
}

}  // namespace cistern::redis
