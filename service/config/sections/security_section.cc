#include "service/config/sections/security_section.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "service/config/sections/values.h"
#include "service/config/syntax/spelling.h"

namespace cistern::service {
namespace {

ServerTls ReadServerTls(const Field& field) {
  ServerTls tls;
  Section section(field);
  ReadPemPath(section.Required("cert_file"), tls.cert_file);
  ReadPemPath(section.Required("key_file"), tls.key_file);
  ReadPemPath(section["client_ca_file"], tls.client_ca_file);
  section.RefuseOtherKeys();
  return tls;
}

std::string ReadTokenPath(const Field& field, std::string& path) {
  std::string token = ReadSecretPath(field, path);
  if (!std::ranges::all_of(token, absl::ascii_isprint)) {
    field.Fail("the token in " + path + " is not printable ASCII, so gRPC cannot carry it");
  }
  return token;
}

void ReadGrants(const Field& field, const std::vector<std::string>& cache_names,
                ClientConfig& client) {
  for (const auto& [name, grant] : field.Named()) {
    if (field.mistakes().full()) return;
    if (!cache_names.empty() && !std::ranges::binary_search(cache_names, name)) {
      grant.Fail("no cache has this name; " + SuggestNearest(name, cache_names));
    }
    ReadChoice(grant, client.caches[name],
               {{"read", cache::Access::kRead},
                {"write", cache::Access::kWrite},
                {"script", cache::Access::kScript}});
  }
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

void ReadClients(const Field& field, Config& config) {
  // As when the last entry is commented out, or a template yields nothing.
  if (field.Is(YamlNode::Kind::kNull)) {
    return field.Fail("lists nobody; to let every caller use every cache, remove the key");
  }
  std::vector<std::string> cache_names;
  cache_names.reserve(config.caches.size());
  for (const cache::Settings& cache : config.caches) cache_names.push_back(cache.name);

  IdentityOwners tokens;
  IdentityOwners certificates;
  for (const auto& [name, entry] : field.Named()) {
    ClientConfig client{.name = name};
    Section section(entry);
    const Field token = section["token_file"];
    client.token = ReadTokenPath(token, client.token_file);
    tokens.Claim(client.token, name, token);

    const Field certificate = section["certificate_name"];
    certificate.Read(client.certificate_name, ParseText);
    certificates.Claim(client.certificate_name, name, certificate);
    if (certificate && !config.VerifiesCallers()) certificate.Fail("needs tls.client_ca_file");
    if (!token && !certificate) entry.Fail("needs token_file or certificate_name");

    ReadGrants(section.Required("caches"), cache_names, client);
    section.RefuseOtherKeys();
    config.clients.push_back(std::move(client));
  }
}

}  // namespace

void ReadSecurity(Section& top, Config& config) {
  if (const Field tls = top["tls"]; IsSwitchedOn(tls)) config.tls = ReadServerTls(tls);
  config.admin_token = ReadTokenPath(top["admin_token_file"], config.admin_token_file);
  ReadClients(top["clients"], config);
}

}  // namespace cistern::service
