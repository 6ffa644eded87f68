#include "redis/insight/secrets.h"

#include <spdlog/fmt/fmt.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "base/errors.h"
#include "base/join.h"
#include "redis/io/tls_context.h"
#include "redis/protocol/advice.h"

namespace cistern::redis {
namespace {

constexpr Duration kLongestTrial = std::chrono::seconds(2);

struct CertificateUses {
  std::string_view authorities;
  std::string_view identity;
  std::string_view server;
};

void AddCertificates(const Connector& connector, const CertificateUses& uses,
                     std::vector<tls::CertificateInUse>& all) {
  const std::optional<TlsSettings>& settings = connector.login().tls;
  if (!settings) return;
  const auto add = [&](std::string_view use, const std::string& source, const auto& validity) {
    if (validity) all.push_back({use, source, *validity});
  };
  if (const auto context = TlsContextFor(*settings); context.ok()) {
    add(uses.authorities, settings->ca_file, context->authorities);
    add(uses.identity, settings->cert_file, context->identity);
  }
  for (const LoginRecord& record : connector.records().All()) {
    add(uses.server, record.server.ToString(), record.certificate);
  }
}

std::vector<LoginRecord> LoginsOf(const Profile& profile) {
  std::vector<LoginRecord> records = profile.connector->records().All();
  if (profile.sentinel_connector) {
    const std::vector<LoginRecord> more = profile.sentinel_connector->records().All();
    records.insert(records.end(), more.begin(), more.end());
  }
  return records;
}

// Reads the outcome off the connectors' records, when the connects end or the time is up.
class SecretsTrial {
 public:
  SecretsTrial(std::shared_ptr<const Profile> profile, absl::AnyInvocable<void(absl::Status)> done)
      : profile_(std::move(profile)), done_(std::move(done)) {}

  void Conclude() {
    if (!concluded_.exchange(true)) std::exchange(done_, nullptr)(Verdict());
  }

 private:
  absl::Status Verdict() const {
    std::vector<LoginRecord> refused = LoginsOf(*profile_);
    std::erase_if(refused,
                  [this](const auto& one) { return one.refusal.ok() || one.time < start_; });
    if (refused.empty()) return absl::OkStatus();
    const LoginRecord& first = refused.front();
    return MakeError(
        Reason::kRedisAuthFailed,
        fmt::format("cache {} cannot log in to {}{}: {}{}", profile_->cache,
                    first.server.ToString(),
                    refused.size() > 1 ? fmt::format(" and {} more", refused.size() - 1) : "",
                    MessageOf(WithAdvice(first.refusal)),
                    first.on_previous_password ? "; the previous password stays in use" : ""),
        RedisWordOf(first.refusal));
  }

  const std::shared_ptr<const Profile> profile_;
  const TimePoint start_ = Now();
  absl::AnyInvocable<void(absl::Status)> done_;
  std::atomic<bool> concluded_ = false;
};

}  // namespace

std::vector<tls::CertificateInUse> CertificatesOf(const Profile& profile) {
  std::vector<tls::CertificateInUse> all;
  AddCertificates(*profile.connector, {"redis_ca", "redis_client", "redis_server"}, all);
  if (profile.sentinel_connector) {
    AddCertificates(*profile.sentinel_connector,
                    {"sentinel_ca", "sentinel_client", "sentinel_server"}, all);
  }
  return all;
}

std::vector<LoginRecord> ServersOnPreviousPassword(const Profile& profile) {
  std::vector<LoginRecord> records = LoginsOf(profile);
  std::erase_if(records, [](const LoginRecord& record) { return !record.on_previous_password; });
  return records;
}

void TrySecrets(Client& client, absl::AnyInvocable<void(absl::Status)> done) {
  const std::shared_ptr<const Profile> profile = client.profile();
  const auto trial = std::make_shared<SecretsTrial>(profile, std::move(done));
  client.runtime().main_loop().PostAfter(kLongestTrial, std::weak_ptr(trial),
                                         &SecretsTrial::Conclude);
  const auto all =
      Join<std::shared_ptr<SecretsTrial>>(trial, [](const auto& ended) { ended->Conclude(); });
  const auto try_each = [&](Connector& connector, const std::vector<Address>& servers) {
    for (const Address& server : servers) {
      connector.Connect(CheckupRequest(*profile, server, "login"), [all](const auto& connection) {
        if (connection.ok()) (*connection)->Close(NoLongerNeeded());
      });
    }
  };

  // Through the monitor, so that `cistern_redis_up` follows at once.
  client.monitor().Survey([all](const auto& /*reports*/) {});
  const Deployment& deployment = profile->deployment;
  if (deployment.sentinel) try_each(*profile->sentinel_connector, deployment.sentinel->sentinels);
  if (deployment.cluster && client.router()->Current()->shards.empty()) {
    try_each(*profile->connector, deployment.cluster->seeds);
  }
}

}  // namespace cistern::redis
