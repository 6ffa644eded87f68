#include "clients/cpp/src/replicas.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <fstream>
#include <iostream>
#include <memory>
#include <optional>
#include <random>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "clients/cpp/src/errors.h"

namespace cistern::client::internal {
namespace {

absl::StatusOr<std::string> ReadSecret(const std::string& path) {
  if (path.empty()) return "";
  std::ifstream file(path, std::ios::binary);
  std::ostringstream text;
  if (!(text << file.rdbuf()))
    return Failure("UNAUTHENTICATED", path + " is empty or cannot be read");
  return text.str();
}

absl::Status Resolve(const std::string& address, std::vector<Replica>& found) {
  const std::size_t colon = address.rfind(':');
  const std::string host = absl::StrReplaceAll(address.substr(0, colon), {{"[", ""}, {"]", ""}});
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &list); error != 0) {
    return Failure("CISTERN_UNREACHABLE",
                   absl::StrCat("cannot resolve ", host, ": ", gai_strerror(error)));
  }
  for (const addrinfo* each = list; each != nullptr; each = each->ai_next) {
    std::array<char, NI_MAXHOST> ip{};
    getnameinfo(each->ai_addr, each->ai_addrlen, ip.data(), ip.size(), nullptr, 0, NI_NUMERICHOST);
    const bool v6 = each->ai_family == AF_INET6;
    found.push_back(
        {absl::StrCat(v6 ? "[" : "", ip.data(), v6 ? "]" : "", address.substr(colon)), host});
  }
  freeaddrinfo(list);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Settings> Settings::Of(std::string_view address, Options options) {
  const auto invalid = [](const std::string& message) {
    return Failure("INVALID_REQUEST", message);
  };
  Settings settings{std::move(options), absl::StrSplit(std::string(address), ',')};
  for (std::string& part : settings.addresses) {
    absl::StripAsciiWhitespace(&part);
    const std::size_t colon = part.rfind(':');
    std::uint32_t port = 0;
    if (!part.starts_with("unix:") && (colon == 0 || colon == std::string::npos ||
                                       !absl::SimpleAtoi(part.substr(colon + 1), &port))) {
      return invalid("the address '" + part + "' is not HOST:PORT or unix:PATH");
    }
  }
  if (!settings.token.empty() && !settings.token_file.empty())
    return invalid("give token or token_file, not both");
  if (settings.tls && settings.tls->cert_file.empty() != settings.tls->key_file.empty())
    return invalid("give cert_file and key_file together");
  if (std::min({settings.timeout, settings.load_timeout, settings.claim_ttl}) <= Duration::zero() ||
      std::min(settings.max_pending_calls, settings.max_pending_bytes) == 0) {
    return invalid("every time and limit must be positive");
  }
  if (!settings.on_error) {
    settings.on_error = [](const absl::Status& why) {
      std::cerr << absl::StrCat(
          "cistern: a value was not cached: ", absl::CHexEscape(why.message()), "\n");
    };
  }
  return settings;
}

absl::StatusOr<std::string> Settings::ReadToken() const {
  const absl::StatusOr<std::string> text = token_file.empty() ? token : ReadSecret(token_file);
  if (!text.ok()) return text.status();
  std::string bare(absl::StripAsciiWhitespace(absl::StripPrefix(*text, "\xEF\xBB\xBF")));
  if (std::ranges::all_of(bare, absl::ascii_isprint) && (!bare.empty() || token_file.empty()))
    return bare;
  return Failure("UNAUTHENTICATED", (token_file.empty() ? "token" : token_file) +
                                        " must be one line of printable ASCII");
}

std::string Settings::SampledTrace() const {
  constexpr std::size_t kLength = 55;
  const std::string header = traceparent ? traceparent() : "";
  const bool sampled = header.size() == kLength && header.find_last_of("13579bdf") == kLength - 1;
  return sampled && header.find_first_not_of("0123456789abcdef-") == std::string::npos ? header
                                                                                       : "";
}

absl::StatusOr<std::vector<Replica>> FindReplicas(const Strings& addresses,
                                                  const std::optional<Replica>& last) {
  std::vector<Replica> found;
  absl::Status failure;
  for (const std::string& address : addresses) {
    if (address.starts_with("unix:")) {
      found.push_back({address, "localhost"});
    } else {
      failure.Update(Resolve(address, found));
    }
  }
  if (found.empty() && last) found.push_back(*last);
  if (found.empty()) return failure;
  std::ranges::shuffle(found, std::random_device());
  std::ranges::partition(
      found, [&](const Replica& each) { return !last || each.address != last->address; });
  return found;
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const Replica& replica,
                                                           const std::optional<Tls>& tls) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);  // A new channel is a new connection.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetMaxReceiveMessageSize(-1);
  // For streams that outlast the Multiplex stream and its signs of life.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  if (!tls)
    return grpc::CreateCustomChannel(replica.address, grpc::InsecureChannelCredentials(),
                                     arguments);
  const std::array pem = {ReadSecret(tls->ca_file), ReadSecret(tls->key_file),
                          ReadSecret(tls->cert_file)};
  for (const auto& text : pem) {
    if (!text.ok()) return text.status();
  }
  arguments.SetSslTargetNameOverride(tls->server_name.empty() ? replica.name : tls->server_name);
  return grpc::CreateCustomChannel(replica.address,
                                   grpc::SslCredentials({*pem[0], *pem[1], *pem[2]}), arguments);
}

}  // namespace cistern::client::internal
