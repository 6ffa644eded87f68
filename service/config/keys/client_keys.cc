// The keys of `clients.NAME`.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "service/config/keys/keys.h"
#include "service/config/syntax/spelling.h"
#include "service/config/table/values.h"

namespace cistern::service::settings {
namespace {

Type<cache::Access> AccessLevel() {
  return Choice<cache::Access>({{"read", cache::Access::kRead},
                                {"write", cache::Access::kWrite},
                                {"script", cache::Access::kScript}});
}

// A token or a certificate name must lead to one client.
class IdentityOwners {
 public:
  void Claim(const std::string& identity, const std::string& client, const Field& field) {
    if (identity.empty()) return;
    const auto [owner, added] = owners_.try_emplace(identity, client);
    if (!added) field.Fail("is the same as that of the client " + owner->second);
  }

 private:
  std::map<std::string, std::string> owners_;
};

void CheckGrantedCachesExist(const Field& grants, const std::vector<std::string>& cache_names) {
  if (cache_names.empty()) return;
  for (const auto& [name, grant] : grants.Named()) {
    if (grants.mistakes().full()) return;
    if (std::ranges::binary_search(cache_names, name)) continue;
    grant.Fail("no cache has this name; " + SuggestNearest(name, cache_names));
  }
}

}  // namespace

Type<ClientConfig> ClientKeys() {
  return SectionOf<ClientConfig>({
      .name = "client",
      .keys =
          {
              {"token_file", TokenFile(&ClientConfig::token_file, &ClientConfig::token), kApplies,
               "The client's bearer token."},
              {"certificate_name", At(&ClientConfig::certificate_name, Text()), kApplies,
               "The name in the client's certificate, in place of a token or beside it."},
              {"caches", Named(&ClientConfig::caches, AccessLevel()), kApplies,
               "The client's access to each cache that it may use."},
          },
      .needed = {{"token_file", "certificate_name"}, {"caches"}},
  });
}

void CheckClients(const Section& top, const Config& config) {
  // As when the last entry is commented out, or a template yields nothing.
  if (top["clients"].Is(YamlNode::Kind::kNull)) {
    top["clients"].Fail("lists nobody; to let every caller use every cache, remove the key");
  }
  std::vector<std::string> cache_names;
  cache_names.reserve(config.caches.size());
  for (const cache::Settings& cache : config.caches) cache_names.push_back(cache.name);

  const auto clients = EntriesByName<const ClientConfig>(config.clients);
  IdentityOwners tokens;
  IdentityOwners certificates;
  for (const auto& [name, entry] : top["clients"].Named()) {
    const ClientConfig& client = *clients.at(name);
    const Section keys(entry);
    const Field certificate = keys["certificate_name"];
    tokens.Claim(client.token, name, keys["token_file"]);
    certificates.Claim(client.certificate_name, name, certificate);
    if (certificate && !config.VerifiesCallers()) certificate.Fail("needs tls.client_ca_file");
    CheckGrantedCachesExist(keys["caches"], cache_names);
  }
}

}  // namespace cistern::service::settings
