#ifndef CISTERN_CLI_RPC_PROXY_H_
#define CISTERN_CLI_RPC_PROXY_H_

#include <optional>
#include <string>
#include <string_view>

namespace cistern::cli {

// Whether HOST:PORT is on this machine, where a proxy would reach its own machine in place of it.
bool IsLocalAddress(std::string_view address);

// The HTTP proxy through which gRPC dials HOST:PORT, as in "proxy:3128 (from http_proxy)", without
// any credentials. Nothing if the address is local, or `no_proxy` lists it, or no proxy is set.
std::optional<std::string> DescribeProxyFor(std::string_view address);

}  // namespace cistern::cli

#endif  // CISTERN_CLI_RPC_PROXY_H_
