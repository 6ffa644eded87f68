#ifndef CISTERN_CLIENTS_CPP_SRC_REPLICAS_H_
#define CISTERN_CLIENTS_CPP_SRC_REPLICAS_H_

#include <grpcpp/channel.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "cistern/client/options.h"
#include "cistern/client/values.h"

namespace cistern::client::internal {

// A client's checked options.
struct Settings : Options {
  static absl::StatusOr<Settings> Of(std::string_view address, Options options);

  absl::StatusOr<std::string> ReadToken() const;
  // Calls share a message only if they share this, so one that is not sampled is left out.
  std::string SampledTrace() const;

  Strings addresses;
};

struct Replica {
  std::string address;  // IP:PORT, or unix:PATH.
  std::string name;     // The host, as it was given.
};

// Asks the resolver, and so may block. The order is random, except that `last` comes last, or
// alone if none is found.
absl::StatusOr<std::vector<Replica>> FindReplicas(const Strings& addresses,
                                                  const std::optional<Replica>& last);

absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const Replica& replica,
                                                           const std::optional<Tls>& tls);

}  // namespace cistern::client::internal

#endif  // CISTERN_CLIENTS_CPP_SRC_REPLICAS_H_
