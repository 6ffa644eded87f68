#include "service/config/sections/server_section.h"

#include <arpa/inet.h>

#include <limits>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "redis/url.h"
#include "service/config/sections/values.h"
#include "service/config/syntax/scalars.h"
#include "service/config/syntax/spelling.h"
#include "service/logging/logging.h"

namespace cistern::service {
namespace {

constexpr int kMaxIoThreads = 256;

absl::StatusOr<int> ParseIoThreads(std::string_view text) {
  if (FoldSpelling(text) == "auto") return 0;
  const int count = ParseInteger(text).value_or(0);
  if (count >= 1 && count <= kMaxIoThreads) return count;
  return absl::InvalidArgumentError(absl::StrCat("expected auto, or 1 to ", kMaxIoThreads));
}

absl::StatusOr<Duration> ParseDrainDuration(std::string_view text) {
  absl::StatusOr<Duration> duration = ParseDuration(text);
  if (duration.ok() && *duration == kOff) return absl::InvalidArgumentError("must be 0 or more");
  return duration;
}

void ReadListeners(Section& top, const CommandLine& flags, Config& config) {
  const Field data = top["listen"].OverriddenBy(flags.listen, "--listen or CISTERN_LISTEN");
  const Field admin = top["admin_listen"].OverriddenBy(flags.admin_listen,
                                                       "--admin-listen or CISTERN_ADMIN_LISTEN");
  const Field metrics = top["metrics_listen"].OverriddenBy(
      flags.metrics_listen, "--metrics-listen or CISTERN_METRICS_LISTEN");
  data.Read(config.listen, redis::ParseAddress);
  admin.Read(config.admin_listen, redis::ParseAddress);
  metrics.Read(config.metrics_listen, redis::ParseAddress);

  if (!IsLoopback(config.admin_listen) && config.admin_token_file.empty() &&
      !config.VerifiesCallers()) {
    admin.Fail(
        config.admin_listen.ToString() +
        " is beyond loopback, so the admin port needs admin_token_file or tls.client_ca_file");
  }
  const auto refuse_shared = [](const Field& field, const Address& address, const char* other_name,
                                const Address& other) {
    if (address.port == 0 || address != other) return;
    field.Fail(absl::StrCat(address.ToString(), " is already in use as ", other_name));
  };
  refuse_shared(admin, config.admin_listen, "listen", config.listen);
  refuse_shared(metrics, config.metrics_listen, "listen", config.listen);
  refuse_shared(metrics, config.metrics_listen, "admin_listen", config.admin_listen);
}

void ReadLimits(const Field& field, cache::Limits& limits) {
  Section section(field);
  const Field message = section["max_message_size"];
  if (message.Read(limits.max_message_size, ParsePositiveSize) &&
      limits.max_message_size > std::numeric_limits<int>::max()) {
    message.Fail("must be below 2GiB, the most that gRPC can carry");
  }
  const Field batch = section["max_batch_operations"];
  if (batch.Read(limits.max_batch_operations, ParseInteger) && limits.max_batch_operations < 1) {
    batch.Fail("must be above 0");
  }
  section["max_pending_bytes"].Read(limits.max_pending_bytes, ParsePositiveSize);
  section.RefuseOtherKeys();
}

}  // namespace

void ReadServer(Section& top, const CommandLine& flags, Config& config) {
  ReadListeners(top, flags, config);
  top["io_threads"].Read(config.io_threads, ParseIoThreads);
  top["max_connection_age"].Read(config.max_connection_age, ParsePositiveDurationOrOff);
  ReadLimits(top["limits"], config.limits);

  Section drain(top["drain"]);
  drain["delay"].Read(config.drain.delay, ParseDrainDuration);
  drain["timeout"].Read(config.drain.timeout, ParseDrainDuration);
  drain.RefuseOtherKeys();

  top["log_level"]
      .OverriddenBy(flags.log_level, "--log-level or CISTERN_LOG_LEVEL")
      .Read(config.log_level, ParseLogLevel);
  ReadChoice(top["log_format"].OverriddenBy(flags.log_format, "--log-format or CISTERN_LOG_FORMAT"),
             config.log_format, {{"text", LogFormat::kText}, {"json", LogFormat::kJson}});
  top["slow_call_threshold"].Read(config.slow_call_threshold, ParseDuration);
}

bool IsLoopback(const Address& address) {
  const char* const host = address.host.c_str();
  if (in_addr v4; inet_pton(AF_INET, host, &v4) == 1) {
    return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  }
  if (in6_addr v6; inet_pton(AF_INET6, host, &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return absl::EqualsIgnoreCase(host, "localhost");
}

}  // namespace cistern::service
