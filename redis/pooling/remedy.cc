#include "redis/pooling/remedy.h"

#include <utility>

#include "base/errors.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::redis {

void RunRemedy(const std::shared_ptr<Endpoint>& endpoint, Exchange exchange) {
  exchange.done = [endpoint, done = std::move(exchange.done)]() mutable {
    --endpoint->remedies_under_way;
    done();
  };
  if (++endpoint->remedies_under_way > kMostRemediesAtOnce) {
    return exchange.Fail(
        MakeError(Reason::kPoolExhausted, fmt::format("{} commands like {} are under way already",
                                                      kMostRemediesAtOnce, exchange.batch->name)),
        Command::Progress::kNoConnection);
  }
  Connector::Request request = CheckupRequest(*endpoint, "remedy");
  request.while_busy = true;
  endpoint->profile->connector->Connect(
      std::move(request), [exchange = std::move(exchange)](const auto& made) mutable {
        if (!made.ok()) return exchange.Fail(made.status(), Command::Progress::kNoConnection);
        exchange.done = [connection = *made, done = std::move(exchange.done)]() mutable {
          connection->Close(NoLongerNeeded());
          done();
        };
        (*made)->Send(std::move(exchange));
      });
}

}  // namespace cistern::redis
