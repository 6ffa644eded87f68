#include "service/config/sections/deployment_section.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "base/errors.h"
#include "redis/io/tls_context.h"
#include "redis/url.h"
#include "service/config/sections/values.h"
#include "service/config/syntax/scalars.h"

namespace cistern::service {
namespace {

absl::StatusOr<Address> ParseNodeAddress(std::string_view text) {
  if (text.find("://") != std::string_view::npos) {
    return absl::InvalidArgumentError("expected host:port; credentials and TLS go in the url");
  }
  absl::StatusOr<Address> address = redis::ParseAddress(text);
  if (address.ok() && address->port == 0) return absl::InvalidArgumentError("the port cannot be 0");
  return address;
}

redis::TlsSettings ReadRedisTls(const Field& field) {
  redis::TlsSettings tls;
  Section section(field);
  bool readable = ReadPemPath(section["ca_file"], tls.ca_file);
  readable &= ReadPemPath(section["cert_file"], tls.cert_file);
  readable &= ReadPemPath(section["key_file"], tls.key_file);
  section["server_name"].Read(tls.server_name, ParseText);
  section.RefuseOtherKeys();
  if (tls.cert_file.empty() != tls.key_file.empty()) {
    field.Fail("a client certificate needs both cert_file and key_file");
  } else if (readable) {
    if (const absl::Status usable = redis::CheckTlsFiles(tls); !usable.ok()) {
      field.Fail(MessageOf(usable));
    }
  }
  return tls;
}

bool LacksPassword(const redis::Credentials& credentials) {
  return !credentials.user.empty() && credentials.password.empty() &&
         credentials.password_file.empty();
}

redis::ClusterSettings ReadCluster(const Field& field, const Address& url_address) {
  redis::ClusterSettings cluster;
  Section section(field);
  section["nodes"].ReadList(cluster.seeds, ParseNodeAddress);
  section.RefuseOtherKeys();
  if (!url_address.host.empty() && std::ranges::count(cluster.seeds, url_address) == 0) {
    cluster.seeds.push_back(url_address);
  }
  if (cluster.seeds.empty()) field.Fail("needs nodes, or a url that names one of them");
  return cluster;
}

redis::SentinelSettings ReadSentinel(const Field& field,
                                     const std::optional<redis::TlsSettings>& redis_tls) {
  redis::SentinelSettings sentinel{.tls = redis_tls};
  Section section(field);
  section.Required("master").Read(sentinel.master, ParseText);
  const Field nodes = section.Required("nodes");
  nodes.ReadList(sentinel.sentinels, ParseNodeAddress);
  if (nodes && sentinel.sentinels.empty()) nodes.Fail("needs at least one sentinel's host:port");

  section["user"].Read(sentinel.credentials.user, ParseText);
  section["password"].Read(sentinel.credentials.password, ParseText);
  ReadSecretPath(section["password_file"], sentinel.credentials.password_file);
  if (LacksPassword(sentinel.credentials)) field.Fail("user needs password or password_file");

  if (const Field tls = section["tls"]; tls.Is(YamlNode::Kind::kMap)) {
    sentinel.tls = ReadRedisTls(tls);
  } else if (bool on = false; tls.Read(on, ParseBool)) {
    sentinel.tls = on ? std::optional(redis_tls.value_or(redis::TlsSettings{})) : std::nullopt;
  }
  section.RefuseOtherKeys();
  return sentinel;
}

}  // namespace

redis::Deployment ReadDeployment(const Field& cache, Section& section,
                                 const std::string& url_flag) {
  const Field url_field = section["url"].OverriddenBy(url_flag, "--redis or CISTERN_REDIS");
  redis::Url url;
  url_field.Read(url, redis::ParseUrl);
  redis::Deployment deployment{.address = url.address,
                               .database = url.database,
                               .credentials = {.user = url.user, .password = url.password}};

  // A password on the command line beats the file, as every flag does.
  if (const Field file = section["password_file"]; url_flag.empty() || url.password.empty()) {
    ReadSecretPath(file, deployment.credentials.password_file);
  }
  if (LacksPassword(deployment.credentials)) {
    url_field.Fail(
        "names a user but no password; write redis://user:password@host or "
        "redis://:password@host, or set password_file");
  }

  if (url.tls) deployment.tls = redis::TlsSettings{};
  if (const Field tls = section["tls"]; IsSwitchedOn(tls)) deployment.tls = ReadRedisTls(tls);

  const Field cluster = section["cluster"];
  const Field sentinel = section["sentinel"];
  if (IsSwitchedOn(cluster)) deployment.cluster = ReadCluster(cluster, url.address);
  if (IsSwitchedOn(sentinel)) deployment.sentinel = ReadSentinel(sentinel, deployment.tls);
  ReadChoice(section["read_from"], deployment.read_from,
             {{"primary", redis::ReadFrom::kPrimary},
              {"prefer_replica", redis::ReadFrom::kPreferReplica}});

  if (!url_field && !cluster && !sentinel) cache.Fail("needs a url, such as redis://host:6379");
  if (cluster && sentinel) cache.Fail("takes cluster or sentinel, not both");
  if (!url.address.socket_path.empty() && (cluster || sentinel || deployment.tls)) {
    url_field.Fail("a Unix socket cannot be used with cluster, sentinel or tls");
  }
  return deployment;
}

}  // namespace cistern::service
