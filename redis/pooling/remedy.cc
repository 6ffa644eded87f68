#include "redis/pooling/remedy.h"

#include <utility>

#include "base/errors.h"
#include "redis/io/coroutines.h"
#include "redis/runtime.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::redis {
namespace {

Async<void> SendRemedy(Loop& loop, std::shared_ptr<Endpoint> endpoint, Exchange exchange) {
  Connector::Request request = CheckupRequest(*endpoint, "remedy");
  request.while_busy = true;
  const absl::StatusOr<OwnedConnection> connection =
      co_await endpoint->profile->connector->Connect(loop, std::move(request));

  Inbox<> ended(loop);
  auto done = std::exchange(exchange.done, ended.Notifier());
  if (connection.ok()) {
    connection->get().Send(std::move(exchange));
  } else {
    exchange.Fail(connection.status(), Command::Progress::kNoConnection);
  }
  co_await ended.Receive();
  --endpoint->remedies_under_way;
  done();
}

}  // namespace

void RunRemedy(const std::shared_ptr<Endpoint>& endpoint, Exchange exchange) {
  if (++endpoint->remedies_under_way > kMostRemediesAtOnce) {
    --endpoint->remedies_under_way;
    return exchange.Fail(
        MakeError(Reason::kPoolExhausted, fmt::format("{} commands like {} are under way already",
                                                      kMostRemediesAtOnce, exchange.batch->name)),
        Command::Progress::kNoConnection);
  }
  Loop& loop = endpoint->profile->connector->runtime().main_loop();
  Spawn(loop, SendRemedy(loop, endpoint, std::move(exchange)));
}

}  // namespace cistern::redis
