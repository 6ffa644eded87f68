#include "cli/rpc/proxy.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/rpc/endpoint.h"
#include "spdlog/fmt/fmt.h"
#include "tls/trust.h"

namespace cistern::cli {
namespace {

struct Variable {
  std::string name;
  std::string value;
};

// The first of `names` that is set, even to nothing, as gRPC has it.
Variable FirstVariable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return {name, value};
  }
  return {};
}

bool IsExemptFromProxy(const std::string& host) {
  const std::vector<std::string> suffixes = absl::StrSplit(
      FirstVariable({"no_grpc_proxy", "no_proxy"}).value, ',', absl::SkipWhitespace());
  return std::ranges::any_of(suffixes, [&](const std::string& suffix) {
    return absl::EndsWithIgnoreCase(host, absl::StripAsciiWhitespace(suffix));
  });
}

}  // namespace

bool IsLocalAddress(std::string_view address) {
  const std::string host = absl::AsciiStrToLower(tls::NameToVerify(HostOf(address)));
  if (in_addr ip{};
      inet_pton(AF_INET, std::string(absl::StripPrefix(host, "::ffff:")).c_str(), &ip) == 1) {
    return ntohl(ip.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET || ip.s_addr == INADDR_ANY;
  }
  if (in6_addr ip{}; inet_pton(AF_INET6, host.c_str(), &ip) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&ip) || IN6_IS_ADDR_UNSPECIFIED(&ip);
  }
  return host == "localhost" || host.ends_with(".localhost");
}

std::optional<std::string> DescribeProxyFor(std::string_view address) {
  constexpr std::string_view kScheme = "http://";  // gRPC ignores a proxy of any other.
  const Variable proxy = FirstVariable({"grpc_proxy", "https_proxy", "http_proxy"});
  if (!proxy.value.starts_with(kScheme) || IsLocalAddress(address) ||
      IsExemptFromProxy(HostOf(address))) {
    return std::nullopt;
  }
  std::string_view authority = std::string_view(proxy.value).substr(kScheme.size());
  authority.remove_prefix(authority.rfind('@') + 1);  // Zero if there are no credentials.
  return fmt::format("{} (from {})", authority.substr(0, authority.find('/')), proxy.name);
}

}  // namespace cistern::cli
