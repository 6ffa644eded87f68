#include "redis/protocol/advice.h"

#include <spdlog/fmt/fmt.h>

#include <array>

#include "base/errors.h"

namespace cistern::redis {
namespace {

struct AdviceRow {
  std::string_view symptom;
  std::string_view advice;
};

// In OpenSSL's words.
constexpr std::string_view kUntrustedServer = "certificate verify failed";
constexpr std::string_view kAlertFromServer = " alert ";

constexpr std::string_view kNotASentinel =
    "this is not a sentinel: list the sentinels in sentinel.nodes, or remove `sentinel`";

// The first row whose symptom is in the cause applies.
constexpr auto kAdvice = std::to_array<AdviceRow>({
    {"Too many open files",
     "Cistern has run out of file descriptors: raise its limit, or lower max_total"},
    {"cannot resolve", "the host is unknown: check its name in the URL, and this machine's DNS"},
    {"Connection refused", "nothing listens there: check the port, and that Redis is running"},
    {"password_file", "check the file that password_file names"},
    {"No such file", "check the path, and that it is mounted here"},
    {" expired on ", "renew that certificate"},
    {" is not valid before ", "check this machine's clock, and that of the certificate's issuer"},
    {kUntrustedServer, "check tls.ca_file, and tls.server_name or the host in the URL"},
    {"certificate required",
     "Redis wants a client certificate: set tls.cert_file and tls.key_file"},
    {"alert certificate expired", "renew the client certificate in tls.cert_file"},
    {kAlertFromServer,
     "Redis refused the TLS handshake: check that it trusts tls.cert_file, and see its log"},
    {"wrong version number", "this port does not speak TLS: use redis:// in the URL"},
    // A server without TLS may be silent too, as it waits for the end of a command.
    {"TLS handshake",
     "Redis is not answering: check that it is running and not frozen, also behind any proxy; if "
     "it is well, this port may not speak TLS, and then needs redis:// in the URL"},
    {"does not speak the Redis protocol",
     "this is not Redis: check the port, and use rediss:// if it speaks TLS"},
    {"no answer", "check for a firewall that drops packets, and that Redis is not frozen"},
    {"NOAUTH", "the password is missing: put it in the URL or in password_file"},
    {"WRONGPASS", "the password is wrong, or the user is unknown or disabled"},
    {"without any password configured",
     "the password is not needed: remove it, or set requirepass in Redis"},
    {"'ping'", "the ACL denies PING, which validation needs: add +ping to the user"},
    {"'select'", "the ACL denies SELECT: add +select to the user, or use database 0"},
    {"SELECT is not allowed in cluster mode",
     "this cluster has only database 0: remove the database from the URL"},
    {"DB index is out of range",
     "that database does not exist: use a lower number, or raise `databases` in Redis "
     "(`cluster-databases` in a Valkey cluster)"},
    {"max number of clients", "Redis is at maxclients: raise it, or close idle clients"},
    {"DENIED", "Redis is in protected mode: give it a password, or turn protected-mode off"},
    {"LOADING", "Redis is loading its data: wait for it to finish"},
    {"BUSY", "a script is keeping Redis busy: wait, or end it with SCRIPT KILL"},
    {"cluster support disabled", "this Redis is not a cluster: remove `cluster` from the cache"},
    {"unknown command `SENTINEL`", kNotASentinel},  // Redis 6.2's quotes.
    {"unknown command 'SENTINEL'", kNotASentinel},
    {"knows no master named", "set sentinel.master to a name that SENTINEL MASTERS lists"},
    {"knows of no slots", "create the cluster with redis-cli --cluster create"},
    {"CLUSTERDOWN",
     "bring back the cluster's missing primaries, or find the slots that have none with "
     "redis-cli --cluster check"},
    {"READONLY",
     "this is a read-only replica: under `cluster` or `sentinel`, wait for the failover to end; "
     "otherwise point the cache at the primary"},
    {"MASTERDOWN", "this replica has lost its primary: repair the link, or use the primary"},
    {"NOREPLICAS",
     "Redis has fewer replicas in step than min-replicas-to-write: bring them back, or lower it"},
    {"MISCONF", "Redis's last snapshot failed and it refuses writes: check its disk and its log"},
    {"OOM", "Redis is full: raise maxmemory, or set a maxmemory-policy such as allkeys-lru"},
    {"invalid bulk length", "a key or value is longer than Redis's proto-max-bulk-len"},
    {"during the handshake, over TLS",
     "Redis hung up: check that it is running behind any proxy, and that it trusts tls.cert_file"},
    {"during the handshake",
     "Redis hung up: check that it is running behind any proxy; if this port speaks TLS, use "
     "rediss:// in the URL"},
});

}  // namespace

std::string_view AdviceFor(std::string_view cause) {
  for (const AdviceRow& row : kAdvice) {
    if (cause.find(row.symptom) != std::string_view::npos) return row.advice;
  }
  return {};
}

bool IsRefusedSecret(const absl::Status& failure) {
  const std::string_view cause = MessageOf(failure);
  return ReasonOf(failure) == Reason::kRedisAuthFailed ||
         cause.find(kUntrustedServer) != std::string_view::npos ||
         cause.find(kAlertFromServer) != std::string_view::npos;
}

absl::Status WithAdvice(const absl::Status& failure) {
  const std::string_view advice = AdviceFor(MessageOf(failure));
  if (advice.empty()) return failure;
  return MakeError(ReasonOf(failure), fmt::format("{} ({})", MessageOf(failure), advice),
                   RedisWordOf(failure));
}

}  // namespace cistern::redis
