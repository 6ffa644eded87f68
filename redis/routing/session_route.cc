#include "redis/routing/session_route.h"

#include <cstddef>
#include <utility>

#include "base/errors.h"
#include "redis/protocol/server_error.h"
#include "redis/routing/node_choice.h"
#include "redis/routing/router_map.h"

namespace cistern::redis {
namespace {

struct SessionOpening {
  RouterMap nodes;
  std::optional<Slot> slot;
  std::shared_ptr<CallContext> call;
  Session::OpenCallback done;
  std::size_t other_choices = slot ? 0 : nodes.shard_count() - 1;
};

void OpenOnNextPrimary(std::unique_ptr<SessionOpening> opening) {
  RouterMap& nodes = opening->nodes;
  const NodeId id = opening->slot ? PrimaryOfSlot(nodes, *opening->slot) : AnyPrimary(nodes);
  if (id == NodeId::kNone) {
    return opening->done(
        Annotate(NoNodeServes(*opening->slot), "cache " + nodes.router().profile().cache));
  }
  const std::shared_ptr<Node> node = nodes[id].shared_from_this();
  const std::shared_ptr<CallContext> call = opening->call;
  Session::Open(node, call, [node, opening = std::move(opening)](auto session) mutable {
    if (session.ok()) return opening->done(std::move(session));
    opening->nodes.router().Refresh();
    if (opening->other_choices == 0 || ReasonOf(session.status()) != Reason::kRedisUnreachable) {
      return opening->done(Annotate(session.status(), Describe(node->endpoint())));
    }
    --opening->other_choices;
    node->health().Report(session.status());  // So that AnyPrimary() passes it over.
    OpenOnNextPrimary(std::move(opening));
  });
}

}  // namespace

void OpenRoutedSession(std::shared_ptr<Router> router, std::optional<Slot> slot,
                       std::shared_ptr<CallContext> call, Session::OpenCallback done) {
  router->Await([router, slot, call = std::move(call),
                 done = std::move(done)](Router::TopologyPtr topology) mutable {
    if (topology->shards.empty()) return done(topology->error);
    OpenOnNextPrimary(std::make_unique<SessionOpening>(SessionOpening{
        {std::move(router), std::move(topology)}, slot, std::move(call), std::move(done)}));
  });
}

SessionRedirect ReviewSessionReply(Router& router, Session& session, std::optional<Slot> slot,
                                   const Reply& reply) {
  if (!reply.is_error()) return SessionRedirect::kNone;
  if (CauseOf(FromServerError(reply.text)) == Cause::kReadOnly) {
    session.node().Reconnect();
    router.Refresh();
  }
  const std::optional<Redirect> redirect = ParseRedirect(reply.text);
  if (!redirect || !router.is_cluster()) return SessionRedirect::kNone;
  if (redirect->slot != slot) return SessionRedirect::kKeyIsElsewhere;
  router.Refresh();
  return SessionRedirect::kSlotIsLeaving;
}

}  // namespace cistern::redis
