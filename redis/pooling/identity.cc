#include "redis/pooling/identity.h"

#include <atomic>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "redis/io/coroutines.h"
#include "redis/pooling/endpoint.h"

namespace cistern::redis {
namespace {

ServerId MadeUpServerId() {
  static std::atomic<ServerId> last = 0;
  return ++last;
}

// `tracker` may be null.
std::vector<Words> QuestionsFor(const Tracker* tracker) {
  if (tracker == nullptr || tracker->by_run_id) return {{"INFO", "server"}};
  // Redis refuses to redirect to a client that it does not have.
  return {{"CLIENT", "TRACKING", "ON", "OPTIN", "REDIRECT", std::to_string(tracker->client_id)},
          {"CLIENT", "TRACKING", "OFF"}};
}

ServerId ServerOfAnswer(const Tracker* tracker, const Reply& answer, std::int64_t client_id) {
  if (tracker == nullptr || tracker->by_run_id) return ServerOfInfo(answer);
  const bool earlier = client_id != 0 && client_id <= tracker->client_id;
  return answer.is_error() || earlier ? 0 : tracker->server;
}

}  // namespace

ServerId ServerOfInfo(const Reply& info) {
  const std::size_t start = info.text.find("\nrun_id:");
  if (!info.is_bulk() || start == std::string::npos) return 0;
  const std::string_view rest = std::string_view(info.text).substr(start);
  return std::hash<std::string_view>()(rest.substr(0, rest.find('\r')));
}

Tracker::Tracker(const Connection::Facts& listener, std::function<void()> on_other_server)
    : by_run_id(listener.server != 0),
      server(by_run_id ? listener.server : MadeUpServerId()),
      client_id(listener.client_id),
      on_other_server(std::move(on_other_server)) {}

void TrackerSlot::Set(const std::shared_ptr<const Tracker>& tracker) {
  const MutexLock lock(mutex_);
  tracker_ = tracker;
}

std::shared_ptr<const Tracker> TrackerSlot::Get() const {
  const MutexLock lock(mutex_);
  return tracker_.lock();
}

Async<absl::StatusOr<OwnedConnection>> ConnectAndIdentify(Loop& loop,
                                                          std::shared_ptr<const Endpoint> endpoint,
                                                          Connector::Request request) {
  const Profile& profile = *endpoint->profile;
  absl::StatusOr<OwnedConnection> connection =
      co_await profile.connector->Connect(loop, std::move(request));
  if (!connection.ok() || !profile.identifies_servers) co_return connection;

  const std::shared_ptr<const Tracker> tracker = endpoint->tracker.Get();
  const std::vector<Words> questions = QuestionsFor(tracker.get());
  const absl::StatusOr<std::vector<Reply>> replies = co_await connection->Call(questions);
  if (!replies.ok()) co_return AsUnreachable(replies.status(), "during the handshake");
  Connection::Facts& facts = connection->get().facts;
  facts.server = ServerOfAnswer(tracker.get(), replies->front(), facts.client_id);
  if (tracker && facts.server != tracker->server) tracker->on_other_server();
  co_return connection;
}

}  // namespace cistern::redis
