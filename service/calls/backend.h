#ifndef CISTERN_SERVICE_CALLS_BACKEND_H_
#define CISTERN_SERVICE_CALLS_BACKEND_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/call_context.h"
#include "base/published.h"
#include "cache/cache.h"
#include "cache/wire/skimmed_batch.h"
#include "service/access/directory.h"
#include "service/calls/slow_call_log.h"
#include "service/rpc/call.h"

namespace cistern::service {

// Counts a request that reached no cache, and returns `why`.
absl::Status CountRefusal(absl::Status why);

inline absl::Status Parse(const rpc::Payload& payload, google::protobuf::Message& request) {
  return payload.ParseInto(request);
}
inline absl::Status Parse(const rpc::Payload& payload, cache::SkimmedBatch& batch) {
  const absl::Status fit = payload.Survey(*v1::BatchRequest::descriptor()).status;
  if (!fit.ok()) return fit;
  return payload.Parse(batch.rest(), [&](std::string_view wire) { return batch.Skim(wire); });
}

// What the handlers of CacheService share. Thread-safe.
struct Backend {
  // Identifies the caller, and only then parses `payload` into `request`, and finds its cache.
  // Counts a refusal.
  template <typename Request>
  absl::StatusOr<cache::GrantPtr> Accept(const rpc::Call& call, const rpc::Payload& payload,
                                         Request& request) const {
    return Accept(call, payload, request, [&]() -> const std::string& { return request.cache(); });
  }

  // For a request that need not name its cache; `cache()` runs after it has been parsed.
  template <typename Request, typename CacheName>
  absl::StatusOr<cache::GrantPtr> Accept(const rpc::Call& call, const rpc::Payload& payload,
                                         Request& request, CacheName cache) const {
    const auto current = directory.Get();
    const auto client = current->Identify(call);
    if (!client.ok()) return CountRefusal(client.status());
    if (absl::Status parsed = Parse(payload, request); !parsed.ok()) {
      return CountRefusal(parsed);
    }
    auto grant = current->Find(**client, cache());
    if (!grant.ok()) return CountRefusal(grant.status());
    return grant;
  }

  Published<Directory> directory;
  SlowCallLog slow_calls;
};

// Names the client in `context`, and counts a request against the cache's budget. If that is full,
// gives OVERLOADED and counts it as the outcome of an operation of `kind`.
absl::Status Admit(const cache::Grant& grant, CallContext& context, cache::OperationKind kind,
                   std::size_t request_bytes);

// The size to admit a parsed request by: one of many small fields far outgrows its wire form.
inline std::size_t Weigh(const rpc::Payload& payload, const google::protobuf::Arena& arena) {
  return payload.size() + arena.SpaceAllocated() / 2;
}

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CALLS_BACKEND_H_
