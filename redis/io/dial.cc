#include "redis/io/dial.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <spdlog/fmt/fmt.h>
#include <sys/un.h>

#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/redirect_error.hpp>
#include <asio/ssl/stream.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/write.hpp>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/errors.h"
#include "redis/io/alarm.h"
#include "redis/io/coroutines.h"
#include "redis/io/system_error.h"
#include "redis/io/tls_context.h"
#include "tls/trust.h"

namespace cistern::redis {
namespace {

using Protocol = asio::generic::stream_protocol;
using Socket = asio::basic_stream_socket<Protocol, asio::io_context::executor_type>;
using TlsStream = asio::ssl::stream<Socket>;

template <typename Stream>
class StreamTransport final : public Transport {
 public:
  template <typename... Arguments>
  explicit StreamTransport(Arguments&&... arguments)
      : stream(std::forward<Arguments>(arguments)...) {}

  void ReadSome(std::span<char> buffer, Handler done) override {
    stream.async_read_some(asio::buffer(buffer.data(), buffer.size()), std::move(done));
  }
  void WriteAll(std::string_view bytes, Handler done) override {
    // Asio's default would cut the bytes into 64 KiB system calls.
    const auto all = [size = bytes.size()](std::error_code error, std::size_t /*written*/) {
      return error ? 0 : size;
    };
    asio::async_write(stream, asio::buffer(bytes), all, std::move(done));
  }
  std::optional<int> PlainSocket() override {
    if constexpr (std::is_same_v<Stream, Socket>) return stream.native_handle();
    return std::nullopt;
  }
  bool PeerHasClosed() override {
    pollfd socket{.fd = stream.lowest_layer().native_handle(), .events = POLLRDHUP, .revents = 0};
    return poll(&socket, 1, /*timeout=*/0) > 0;
  }
  void Close() override {
    std::error_code ignored;
    stream.lowest_layer().close(ignored);
  }

  Stream stream;
};

// Finds a peer that vanished behind an idle or blocked connection in about half a minute.
void TuneTcp(int socket) {
  const auto set = [socket](int level, int option, int value) {
    setsockopt(socket, level, option, &value, sizeof value);
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 15);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 5);
  set(IPPROTO_TCP, TCP_KEEPCNT, 3);
}

bool IsIpAddress(const std::string& host) {
  std::error_code error;
  asio::ip::make_address(host, error);
  return !error;
}

// Has the handshake check the server's certificate against `name`. False if it cannot.
bool ExpectServerName(SSL& ssl, const std::string& name) {
  if (name.empty()) return false;
  if (IsIpAddress(name)) {
    return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(&ssl), name.c_str()) == 1;
  }
  return SSL_set1_host(&ssl, name.c_str()) == 1 &&
         SSL_set_tlsext_host_name(&ssl, name.c_str()) == 1;
}

// The phases of one Dial(), whose frame owns it.
class Dialler {
 public:
  using Targets = std::vector<Protocol::endpoint>;
  using Outcome = absl::StatusOr<std::unique_ptr<Transport>>;

  Dialler(Loop& loop, DialRequest request) : loop_(loop), request_(std::move(request)) {}

  Async<Outcome> Run(Resolver& resolver, Workers& workers) {
    const absl::StatusOr<Targets> targets = co_await Resolve(resolver);
    if (!targets.ok()) co_return targets.status();

    Socket socket(loop_.context());
    const absl::Status connected = co_await ConnectToAny(socket, *targets);
    if (!connected.ok()) co_return connected;
    if (!request_.tls) co_return std::make_unique<StreamTransport<Socket>>(std::move(socket));

    const absl::StatusOr<TlsContext> context = co_await LoadTlsContext(workers);
    if (!context.ok()) co_return context.status();
    auto transport = std::make_unique<StreamTransport<TlsStream>>(std::move(socket), *context->ssl);
    const absl::Status secured = co_await StartTls(*transport);
    if (!secured.ok()) co_return secured;
    co_return std::move(transport);
  }

 private:
  using IpAddresses = absl::StatusOr<std::vector<std::string>>;

  Async<absl::StatusOr<Targets>> Resolve(Resolver& resolver) {
    const Address& address = request_.address;
    if (!address.socket_path.empty()) {
      if (address.socket_path.size() >= sizeof(sockaddr_un::sun_path)) {
        co_return Fail("connect", Cause::kUnknown, "cannot connect: the socket's path is too long");
      }
      co_return Targets(1, asio::local::stream_protocol::endpoint(address.socket_path));
    }
    if (IsIpAddress(address.host)) co_return TargetsAt(std::vector(1, address.host));

    Inbox<IpAddresses> answers(loop_);
    resolver.Resolve(address.host, answers.Sender());
    const std::optional<IpAddresses> found = co_await answers.ReceiveUntil(deadline_);
    if (found) co_return TargetsAt(*found);
    co_return TargetsAt(MakeError(Reason::kRedisUnreachable, Cause::kSilentResolver, Silence()));
  }

  absl::StatusOr<Targets> TargetsAt(const IpAddresses& found) const {
    if (!found.ok() || found->empty()) {
      const Cause cause = CauseOf(found.status());
      return Fail("resolve", cause == Cause::kUnknown ? Cause::kUnknownHost : cause,
                  fmt::format("cannot resolve {}: {}", Printable(request_.address.host, 255),
                              found.ok() ? "no address" : MessageOf(found.status())));
    }
    Report("resolve", absl::OkStatus(), absl::StrJoin(*found, ", "));
    Targets targets;
    for (const std::string& ip : *found) {
      targets.emplace_back(
          asio::ip::tcp::endpoint(asio::ip::make_address(ip), request_.address.port));
    }
    return targets;
  }

  Async<absl::Status> ConnectToAny(Socket& socket, const Targets& targets) {
    std::error_code error;
    auto token = asio::redirect_error(asio::use_awaitable, error);
    auto untried = static_cast<int>(targets.size());
    for (const Protocol::endpoint& target : targets) {
      // One silent address must leave time for the others.
      Alarm alarm(loop_);
      alarm.Set(deadline_ == kNever ? kNever : Now() + (deadline_ - Now()) / untried--,
                [&socket] { CloseSocket(socket); });
      co_await socket.async_connect(target, token);
      if (!error && !socket.is_open()) error = asio::error::operation_aborted;
      if (!error) break;
      CloseSocket(socket);
    }
    if (error) {
      const bool silent = error == asio::error::operation_aborted;
      co_return Fail("connect", silent ? Cause::kSilentServer : CauseOfSystemError(error),
                     "cannot connect: " + Explain(error));
    }
    if (request_.address.socket_path.empty()) TuneTcp(socket.native_handle());
    Report("connect", absl::OkStatus(), "connected");
    co_return absl::OkStatus();
  }

  Async<absl::StatusOr<TlsContext>> LoadTlsContext(Workers& workers) {
    using Loaded = absl::StatusOr<TlsContext>;
    const TlsSettings& settings = *request_.tls;
    const std::string subject =
        fmt::format("TLS {} {} {}", settings.ca_file, settings.cert_file, settings.key_file);
    absl::AnyInvocable<Loaded()> load = std::bind_front(TlsContextFor, settings);
    std::optional<Loaded> context =
        co_await RunOnWorker(loop_, workers, subject, std::move(load), deadline_);
    if (!context) {
      context = absl::UnavailableError("cannot load the files for TLS: reading takes too long");
    }
    if (context->ok()) co_return *std::move(context);
    co_return Fail("tls", CauseOf(context->status()), MessageOf(context->status()));
  }

  Async<absl::Status> StartTls(StreamTransport<TlsStream>& transport) {
    SSL& ssl = *transport.stream.native_handle();
    const std::string& given = request_.tls->server_name;
    if (!ExpectServerName(ssl, tls::NameToVerify(given.empty() ? request_.address.host : given))) {
      co_return Fail("tls", Cause::kUnknown, "no name to verify: set tls.server_name");
    }
    Alarm alarm(loop_);
    alarm.Set(deadline_, [&transport] { transport.Close(); });
    std::error_code error;
    auto token = asio::redirect_error(asio::use_awaitable, error);
    co_await transport.stream.async_handshake(TlsStream::client, token);
    co_return JudgeTls(ssl, error);
  }

  absl::Status JudgeTls(SSL& ssl, std::error_code error) const {
    const std::optional<tls::Validity> validity = tls::ValidityOfPeer(ssl);
    if (validity && request_.on_certificate) request_.on_certificate(*validity);
    if (!error) {
      Report("tls", absl::OkStatus(), SSL_get_version(&ssl));
      return absl::OkStatus();
    }
    Cause cause = error == asio::error::operation_aborted
                      ? Cause::kSilentInTlsHandshake
                      : CauseOfSystemError(error, Cause::kTlsHandshakeFailed);
    std::string text = "the TLS handshake failed: " + Explain(error);
    if (const auto verdict = SSL_get_verify_result(&ssl); verdict != X509_V_OK) {
      const absl::Time now = absl::Now();
      const auto lapse = validity ? validity->Lapse(now) : std::nullopt;
      text += ": " + lapse.value_or(X509_verify_cert_error_string(verdict));
      if (lapse) {
        cause = now >= validity->until ? Cause::kServerCertificateExpired
                                       : Cause::kServerCertificateNotYetValid;
      }
    }
    return Fail("tls", cause, text);
  }

  static void CloseSocket(Socket& socket) {
    std::error_code ignored;
    socket.close(ignored);
  }

  std::string Silence() const {
    return fmt::format("no answer within connect_timeout ({})", ToText(request_.timeout));
  }

  std::string Explain(std::error_code error) const {
    return error == asio::error::operation_aborted ? Silence() : error.message();
  }

  void Report(std::string_view phase, const absl::Status& status, std::string_view detail) const {
    if (request_.on_phase) request_.on_phase(phase, status, detail);
  }

  absl::Status Fail(std::string_view phase, Cause cause, std::string_view text) const {
    absl::Status failure = MakeError(Reason::kRedisUnreachable, cause, text);
    Report(phase, failure, text);
    return failure;
  }

  Loop& loop_;
  const DialRequest request_;
  const TimePoint deadline_ = After(Now(), request_.timeout);
};

}  // namespace

Async<absl::StatusOr<std::unique_ptr<Transport>>> Dial(Loop& loop, Resolver& resolver,
                                                       Workers& workers, DialRequest request) {
  Dialler dialler(loop, std::move(request));
  Dialler::Outcome transport = co_await dialler.Run(resolver, workers);
  co_return transport;
}

}  // namespace cistern::redis
