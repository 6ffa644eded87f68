#ifndef CISTERN_REDIS_POOLING_LISTENER_H_
#define CISTERN_REDIS_POOLING_LISTENER_H_

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "pool/mutex.h"
#include "redis/io/connection.h"
#include "redis/pooling/connector.h"

namespace cistern::redis {

// Keeps one long-lived connection on which Redis or a sentinel pushes messages. It pings the
// connection, counts `command_timeout` of silence as its loss, and gets another, with back-off.
// Thread-safe.
class Listener : public std::enable_shared_from_this<Listener> {
 public:
  // Called one at a time, on a loop, with no lock held. The listener's methods may be called.
  class Delegate {
   public:
    virtual ~Delegate() = default;

    // A fresh connection is ready for Send().
    virtual void OnConnected(const Connection::Facts& facts) = 0;
    // Every reply and push but those to the heartbeat, in order; or why one was skipped.
    virtual void OnMessage(absl::StatusOr<Reply> message) = 0;
    // The connection ended, or none could be had. Another try follows.
    virtual void OnLost(const absl::Status& cause) = 0;
  };
  // Gets a connection, as Node::BorrowListener does.
  using Source = std::function<void(ConnectionCallback)>;

  // Stops when the last pointer to it goes.
  Listener(Loop& loop, Source source) : loop_(loop), source_(std::move(source)) {}
  ~Listener();

  // Call once.
  void Start(std::weak_ptr<Delegate> delegate);

  // Does nothing between connections. Commands from one thread keep their order.
  void Send(Words command);
  // Gives the present connection up, with `cause` for OnLost.
  void Drop(absl::Status cause);

 private:
  void Connect();
  void Attach(const std::shared_ptr<Connection>& connection);
  void OnPush(absl::StatusOr<Reply> message);
  void OnLost(const absl::Status& cause);
  std::shared_ptr<Connection> Current();

  Loop& loop_;
  const Source source_;
  std::weak_ptr<Delegate> delegate_;
  Mutex mutex_;
  std::shared_ptr<Connection> connection_ ABSL_GUARDED_BY(mutex_);
  Duration pause_ ABSL_GUARDED_BY(mutex_) = Duration::zero();
  TimePoint attached_at_ ABSL_GUARDED_BY(mutex_) = kNever;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_POOLING_LISTENER_H_
