#include "redis/routing/redirects.h"

namespace cistern::redis {

bool FollowRedirect(Redirect redirect, Command& command, CommandRoute& route, NodeMap& nodes) {
  if (redirect.address.host.empty()) redirect.address.host = nodes.AddressOf(route.node).host;
  // A script can forge a redirect, and must not choose where the credentials are sent.
  const NodeId target = nodes.NodeAt(redirect.address, command.nature != Nature::kScript);
  if (target == NodeId::kNone) return false;
  route.node = target;
  route.chosen = true;
  command.redirected = true;
  command.asking = redirect.ask;
  return true;
}

void ForgetRedirect(Command& command, CommandRoute& route) {
  command.asking = false;
  route.chosen = false;
}

}  // namespace cistern::redis
