#include "service/health/health_service.h"

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/errors.h"
#include "service/health/health.pb.h"

namespace cistern::service {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

constexpr auto kHealthWatchInterval = std::chrono::milliseconds(100);
// Anyone may watch, and the name is held for as long as they do.
constexpr std::size_t kMaxHealthName = 1024;

HealthCheckResponse Judge(const Health& health, std::string_view name) {
  constexpr std::string_view kCachePrefix = "cache/";
  bool known =
      name.empty() || name == "cistern.v1.CacheService" || name == "cistern.v1.AdminService";
  bool serving = health.ready;
  if (name.starts_with(kCachePrefix)) {
    const auto cache = health.caches.Find(name.substr(kCachePrefix.size()));
    known = cache != nullptr;
    serving = serving && known && cache->client().Reachable();
  }
  HealthCheckResponse response;
  response.set_status(serving ? HealthCheckResponse::SERVING : HealthCheckResponse::NOT_SERVING);
  if (!known) response.set_status(HealthCheckResponse::SERVICE_UNKNOWN);
  return response;
}

void CheckHealth(const Health& health, rpc::UnaryCall& call, const rpc::Payload& payload) {
  HealthCheckRequest request;
  if (const absl::Status parsed = payload.ParseInto(request); !parsed.ok()) {
    return call.Fail(parsed);
  }
  const HealthCheckResponse response = Judge(health, request.service());
  if (response.status() != HealthCheckResponse::SERVICE_UNKNOWN) return call.Finish(response);
  call.Fail(MakeError(Reason::kUnknownCache,
                      "no service or cache/NAME is called " + Printable(request.service())));
}

class HealthWatch final : public rpc::StreamHandler {
 public:
  HealthWatch(std::shared_ptr<rpc::Stream> stream, const Health& health)
      : StreamHandler(std::move(stream)), health_(health) {}

  void OnRequest(const rpc::Payload& payload) override {
    HealthCheckRequest request;
    if (const absl::Status parsed = payload.ParseInto(request); !parsed.ok()) {
      return stream().Finish(parsed);
    }
    name_ = request.service().substr(0, kMaxHealthName);
    OnWake();
  }

  void OnWake() override {
    const HealthCheckResponse response = Judge(health_, name_);
    if (std::exchange(last_, response.status()) != response.status()) {
      return stream().Write(response);
    }
    OnSent();
  }
  void OnSent() override { stream().WakeAfter(kHealthWatchInterval); }

 private:
  const Health& health_;
  std::string name_;
  HealthCheckResponse::ServingStatus last_ = HealthCheckResponse::UNKNOWN;
};

}  // namespace

rpc::Service HealthService(const Health& health) {
  return {.name = "grpc.health.v1.Health",
          .methods = {
              {"Check", std::bind_front(CheckHealth, std::cref(health))},
              {"Watch", rpc::StreamsOf<HealthWatch>(health)},
          }};
}

}  // namespace cistern::service
