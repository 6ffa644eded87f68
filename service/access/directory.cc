#include "service/access/directory.h"

#include <openssl/crypto.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "base/errors.h"

namespace cistern::service {
namespace {

// Empty if the call has no bearer token.
std::string_view BearerToken(const rpc::Call& call) {
  constexpr std::string_view kScheme = "bearer ";
  std::string_view header = call.Header("authorization");
  if (!absl::StartsWithIgnoreCase({header.data(), header.size()},
                                  {kScheme.data(), kScheme.size()})) {
    return {};
  }
  header.remove_prefix(kScheme.size());
  return header;
}

// Takes a time that depends only on the length of `shown`.
bool SameToken(std::string_view shown, std::string_view secret) {
  const bool same_size = shown.size() == secret.size();
  const int difference =
      CRYPTO_memcmp(shown.data(), (same_size ? secret : shown).data(), shown.size());
  return same_size && difference == 0;
}

absl::Status Unauthenticated(std::string_view why) {
  return MakeError(Reason::kUnauthenticated, why);
}

}  // namespace

Directory::Directory(const Config& config, const cache::Registry& caches)
    : open_(config.clients.empty()),
      admin_token_(config.admin_token),
      limits_(config.limits),
      max_connection_age_(config.max_connection_age) {
  for (const auto& cache : caches.All()) caches_[cache->name()] = cache;
  if (open_) {
    Client& anyone = clients_.emplace_back(Client{.name = std::string(kAnonymous)});
    for (const auto& [name, cache] : caches_) {
      anyone.grants[name].Set(cache->GrantTo(anyone.name, cache::Access::kScript));
    }
  }
  for (const ClientConfig& entry : config.clients) {
    Client& client = clients_.emplace_back(Client{entry.name, entry.token, entry.certificate_name});
    for (const auto& [name, access] : entry.caches) {
      const auto cache = caches_.find(name);
      if (cache == caches_.end()) continue;
      client.grants[name].Set(cache->second->GrantTo(client.name, access));
    }
  }
}

absl::StatusOr<const Directory::Client*> Directory::Identify(const rpc::Call& call) const {
  if (open_) return &clients_.front();

  if (const std::string_view token = BearerToken(call); !token.empty()) {
    const Client* match = nullptr;
    for (const Client& client : clients_) {
      if (SameToken(token, client.token)) match = &client;
    }
    if (match == nullptr) return Unauthenticated("the token is not that of any of `clients`");
    return match;
  }

  const std::vector<std::string> names = call.CertificateNames();
  for (const std::string& name : names) {
    const auto match = std::ranges::find(clients_, name, &Client::certificate_name);
    if (match != clients_.end() && !name.empty()) return &*match;
  }
  if (names.empty()) return Unauthenticated("send the header `authorization: Bearer TOKEN`");
  return Unauthenticated(
      fmt::format("the call has no token, and none of `clients` has the certificate_name {}",
                  Printable(names.front())));
}

absl::StatusOr<cache::GrantPtr> Directory::Find(const Client& client,
                                                const std::string& cache) const {
  if (cache.empty()) {
    static const std::string kDefault = "default";
    return Find(client, kDefault);
  }
  if (const auto grant = client.grants.find(cache); grant != client.grants.end()) {
    return grant->second.Get();
  }
  // Made on demand: counters for every pair of a client and a cache would take too much memory.
  if (const auto known = caches_.find(cache); known != caches_.end()) {
    return known->second->GrantTo(client.name, cache::Access::kNone);
  }
  return MakeError(Reason::kUnknownCache,
                   fmt::format("no cache is named \"{}\" in the configuration", Printable(cache)));
}

absl::Status Directory::CheckStillAllowed(const rpc::Call& call, const std::string& cache,
                                          cache::Access needed) const {
  const auto client = Identify(call);
  if (!client.ok()) return client.status();
  const auto grant = Find(**client, cache);
  return grant.ok() ? (*grant)->Require(needed, call.method()) : grant.status();
}

absl::Status Directory::CheckAdmin(const rpc::Call& call) const {
  if (admin_token_.empty()) return absl::OkStatus();
  const std::string_view token = BearerToken(call);
  if (token.empty()) {
    return Unauthenticated(
        "the admin port needs the header `authorization: Bearer TOKEN`, with "
        "the token in admin_token_file");
  }
  return SameToken(token, admin_token_)
             ? absl::OkStatus()
             : Unauthenticated("the token is not the one in admin_token_file");
}

}  // namespace cistern::service
