#include "redis/pooling/listener.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <utility>

#include "base/clock.h"
#include "base/errors.h"
#include "redis/protocol/server_error.h"

namespace cistern::redis {
namespace {

constexpr Duration kShortestPause = std::chrono::milliseconds(20);
constexpr Duration kLongestPause = std::chrono::seconds(1);
constexpr Duration kLongestBeat = std::chrono::milliseconds(500);

// Even a refusal of PING shows that the server is there.
bool AnswersPing(const Reply& reply) {
  if (reply.is_array()) return reply.items.size() == 2 && reply.items[0].text == "pong";
  if (!reply.is_error()) return reply.text == "PONG";
  const Cause cause = CauseOf(FromServerError(reply.text));
  return cause == Cause::kSnapshotFailed || cause == Cause::kMasterDown ||
         cause == Cause::kLoading || cause == Cause::kPingDenied;
}

// Pings a quiet connection, and closes it if nothing follows. On its loop.
void Beat(const std::weak_ptr<Connection>& target, TimePoint pinged_at) {
  const auto connection = target.lock();
  if (!connection || connection->closed()) return;
  const Duration patience = Bounded(connection->command_timeout());
  const Duration period = std::min(patience / 4, kLongestBeat);
  const TimePoint now = Now();
  if (connection->last_progress() >= pinged_at) {
    if (now - connection->last_progress() >= period / 2) {
      pinged_at = now;
      connection->Push({"PING"});
    }
  } else if (now - pinged_at >= patience) {
    return connection->Close(
        MakeError(Reason::kTimeout, Cause::kSilentServer,
                  fmt::format("no answer to the heartbeat within {}", ToText(patience))));
  }
  connection->loop().PostAfter(period, [target, pinged_at] { Beat(target, pinged_at); });
}

}  // namespace

Listener::~Listener() {
  if (connection_) connection_->Close(NoLongerNeeded());
}

void Listener::Start(std::weak_ptr<Delegate> delegate) {
  delegate_ = std::move(delegate);
  loop_.PostAfter(Duration::zero(), weak_from_this(), &Listener::Connect);
}

std::shared_ptr<Connection> Listener::Current() {
  const MutexLock lock(mutex_);
  // A copy of connection_ would keep the connection leased.
  return connection_ ? connection_->shared_from_this() : nullptr;
}

void Listener::Send(Words command) {
  if (const auto connection = Current()) {
    connection->loop().Post(
        [connection, command = std::move(command)] { connection->Push(command); });
  }
}

void Listener::Drop(absl::Status cause) {
  if (const auto connection = Current()) connection->Close(std::move(cause));
}

void Listener::Connect() {
  source_([weak = weak_from_this(), &own_loop = loop_](auto connection) {
    Loop& loop = connection.ok() ? (*connection)->loop() : own_loop;
    loop.Post([weak, connection = std::move(connection)] {
      if (const auto self = weak.lock()) {
        connection.ok() ? self->Attach(*connection) : self->OnLost(connection.status());
      } else if (connection.ok()) {
        (*connection)->Close(NoLongerNeeded());
      }
    });
  });
}

void Listener::Attach(const std::shared_ptr<Connection>& connection) {
  {
    const MutexLock lock(mutex_);
    connection_ = connection;
    attached_at_ = Now();
  }
  connection->Listen([weak = weak_from_this()](absl::StatusOr<Reply> message) {
    if (const auto self = weak.lock()) self->OnPush(std::move(message));
  });
  Beat(connection->weak_from_this(), TimePoint());
  if (const auto delegate = delegate_.lock()) delegate->OnConnected(connection->facts);
  connection->TellHolderOnClose([weak = weak_from_this()](const absl::Status& cause) {
    if (const auto self = weak.lock()) self->OnLost(cause);
  });
}

void Listener::OnPush(absl::StatusOr<Reply> message) {
  if (message.ok() && AnswersPing(*message)) return;
  if (const auto delegate = delegate_.lock()) delegate->OnMessage(std::move(message));
}

void Listener::OnLost(const absl::Status& cause) {
  MutexLock lock(mutex_);
  std::shared_ptr<Connection> lost = std::move(connection_);
  const bool lasted = lost && Now() - attached_at_ > kLongestPause;
  pause_ = lasted ? Duration::zero() : std::clamp(pause_ * 2, kShortestPause, kLongestPause);
  const Duration pause = pause_;
  lock.Unlock();
  lost.reset();
  if (const auto delegate = delegate_.lock()) delegate->OnLost(cause);
  loop_.PostAfter(pause, weak_from_this(), &Listener::Connect);
}

}  // namespace cistern::redis
