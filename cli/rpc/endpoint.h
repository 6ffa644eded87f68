#ifndef CISTERN_CLI_RPC_ENDPOINT_H_
#define CISTERN_CLI_RPC_ENDPOINT_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/arguments.h"
#include "cli/command_line.h"

namespace cistern::cli {

// Where a Cistern listens, and what to show it.
struct Endpoint {
  struct Tls {
    std::string ca_pem;  // Empty for the system's authorities.
    std::string certificate_pem;
    std::string key_pem;
    std::string server_name;  // Empty for the host of `address`.
  };

  std::string address;
  std::string token;
  std::optional<Tls> tls;
};

// The host of an endpoint's address, without brackets.
std::string HostOf(std::string_view address);

// The flags that DataEndpoint reads, and --cache.
std::vector<Parameter> DataParameters();
// The further flags that AdminEndpoints reads.
std::vector<Parameter> AdminParameters();

// These read the files that the flags name, and throw UsageError if one is unfit.
Endpoint DataEndpoint(const Arguments& arguments);
// One endpoint; or, with --all, one for each IP address of each name in --admin-address. A name
// that does not resolve stays as it is, so that it fails beside the others, with its cause.
std::vector<Endpoint> AdminEndpoints(const Arguments& arguments);

}  // namespace cistern::cli

#endif  // CISTERN_CLI_RPC_ENDPOINT_H_
