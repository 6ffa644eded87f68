#include "redis/pooling/session.h"

#include <atomic>
#include <utility>

#include "base/errors.h"
#include "redis/pooling/unblock.h"

namespace cistern::redis {

void Session::Open(const std::shared_ptr<Node>& node, const std::shared_ptr<CallContext>& call,
                   OpenCallback done) {
  ConnectionPool& pool = node->runtime().pool();
  // The hook comes first, since `done` may run inline and set a hook of its own.
  auto ticket = std::make_shared<std::atomic<pool::BorrowTicket>>();
  call->OnCancel([&pool, ticket] { pool.Cancel(*ticket); });
  auto on_lease = [node, call, start = Now(), done = std::move(done)](auto lease) mutable {
    call->OnCancel(nullptr);
    call->NotePoolWait(Now() - start);
    if (!lease.ok()) return done(node->runtime().ExplainBorrowFailure(lease.status()));
    (*lease)->SetHolder({call->caller});
    done(std::make_shared<Session>(node, *std::move(lease)));
  };
  *ticket = pool.Borrow(node->key(Lane::kExclusive), std::move(on_lease), call->deadline);
  if (call->cancelled()) pool.Cancel(*ticket);
}

Session::Session(std::shared_ptr<Node> node, Lease lease)
    : node_(std::move(node)), lease_(std::move(lease)) {}

void Session::Run(Exchange exchange) {
  const std::shared_ptr<CallContext> call = exchange.batch->call;
  call->waits_on_purpose = exchange.batch->block.has_value();
  lease_.SetBusy(true);
  lease_->SetHolder({call->caller, exchange.batch->name});
  exchange.done = [self = shared_from_this(), &command = exchange.at(0), call,
                   done = std::move(exchange.done)]() mutable {
    call->OnCancel(nullptr);
    if (self->node_->runtime().closing() && WasUnblocked(command)) command.status = ShuttingDown();
    self->lease_.SetBusy(false);
    self.reset();
    done();
  };
  // Weak, so that a late hook cannot close the connection under its next holder.
  call->OnCancel([weak = weak_from_this()] {
    if (const auto self = weak.lock()) {
      self->lease_->Close(MakeError(Reason::kLeaseRevoked, "the caller left"));
    }
  });
  lease_->Send(std::move(exchange));
}

void Session::OnLost(Done hook) {
  lease_->loop().Post([weak = weak_from_this(), hook = std::move(hook)]() mutable {
    const auto self = weak.lock();
    if (!self) return;
    self->lease_->TellHolderOnClose([weak, hook = std::move(hook)](absl::Status cause) mutable {
      if (!weak.expired()) hook(std::move(cause));
    });
  });
}

}  // namespace cistern::redis
