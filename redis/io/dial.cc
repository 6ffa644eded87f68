#include "redis/io/dial.h"

#include <netinet/tcp.h>
#include <spdlog/fmt/fmt.h>
#include <sys/un.h>

#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/ssl/stream.hpp>
#include <asio/write.hpp>
#include <deque>
#include <type_traits>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/call_context.h"
#include "base/clock.h"
#include "base/errors.h"
#include "redis/io/alarm.h"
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

class Dialler : public std::enable_shared_from_this<Dialler> {
 public:
  using Callback = absl::AnyInvocable<void(absl::StatusOr<std::unique_ptr<Transport>>)>;

  Dialler(Loop& loop, DialRequest request, Callback done)
      : loop_(loop),
        request_(std::move(request)),
        done_(std::move(done)),
        socket_(loop.context()),
        alarm_(loop) {}

  void Resolve(Resolver& resolver) {
    const Address& address = request_.address;
    if (!address.socket_path.empty()) {
      if (address.socket_path.size() >= sizeof(sockaddr_un::sun_path)) {
        return Fail("connect", Cause::kUnknown, "cannot connect: the socket's path is too long");
      }
      targets_.emplace_back(asio::local::stream_protocol::endpoint(address.socket_path));
      return ConnectToNext();
    }
    if (IsIpAddress(address.host)) return OnResolved(std::vector{address.host});
    Limit(deadline_, [](Dialler& self) {
      self.OnResolved(MakeError(Reason::kRedisUnreachable, Cause::kSilentResolver, self.Silence()));
    });
    resolver.Resolve(address.host, [self = shared_from_this()](auto found) mutable {
      Loop& loop = self->loop_;
      loop.Post([self = std::move(self), found = std::move(found)] { self->OnResolved(found); });
    });
  }

 private:
  void OnResolved(const absl::StatusOr<std::vector<std::string>>& found) {
    if (!done_) return;
    for (const std::string& ip : found.value_or(std::vector<std::string>())) {
      targets_.emplace_back(
          asio::ip::tcp::endpoint(asio::ip::make_address(ip), request_.address.port));
    }
    if (targets_.empty()) {
      const Cause cause = CauseOf(found.status());
      return Fail("resolve", cause == Cause::kUnknown ? Cause::kUnknownHost : cause,
                  fmt::format("cannot resolve {}: {}", Printable(request_.address.host, 255),
                              found.ok() ? "no address" : MessageOf(found.status())));
    }
    Report("resolve", absl::OkStatus(), absl::StrJoin(*found, ", "));
    ConnectToNext();
  }

  void ConnectToNext() {
    // One silent address must leave time for the others.
    const auto targets = static_cast<int>(targets_.size());
    Limit(deadline_ == kNever ? kNever : Now() + (deadline_ - Now()) / targets,
          [](Dialler& self) { self.CloseSocket(); });
    socket_.async_connect(targets_.front(), [self = shared_from_this()](std::error_code error) {
      self->OnConnected(self->socket_.is_open() || error ? error : asio::error::operation_aborted);
    });
    targets_.pop_front();
  }

  void OnConnected(std::error_code error) {
    if (error) {
      CloseSocket();
      if (!targets_.empty()) return ConnectToNext();
      return Fail("connect",
                  error == asio::error::operation_aborted ? Cause::kSilentServer
                                                          : CauseOfSystemError(error),
                  "cannot connect: " + Explain(error));
    }
    if (request_.address.socket_path.empty()) TuneTcp(socket_.native_handle());
    Report("connect", absl::OkStatus(), "connected");
    if (request_.tls) return StartTls(*request_.tls);
    Finish(std::make_unique<StreamTransport<Socket>>(std::move(socket_)));
  }

  void StartTls(const TlsSettings& settings) {
    const auto context = TlsContextFor(settings);
    if (!context.ok()) return Fail("tls", CauseOf(context.status()), MessageOf(context.status()));
    tls_context_ = context->ssl;
    tls_ = std::make_unique<StreamTransport<TlsStream>>(std::move(socket_), *tls_context_);

    SSL* ssl = tls_->stream.native_handle();
    const std::string name = tls::NameToVerify(settings.server_name.empty() ? request_.address.host
                                                                            : settings.server_name);
    const bool named = IsIpAddress(name)
                           ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), name.c_str()) == 1
                           : SSL_set1_host(ssl, name.c_str()) == 1 &&
                                 SSL_set_tlsext_host_name(ssl, name.c_str()) == 1;
    if (name.empty() || !named) {
      return Fail("tls", Cause::kUnknown, "no name to verify: set tls.server_name");
    }

    Limit(deadline_, [](Dialler& self) { self.tls_->Close(); });
    tls_->stream.async_handshake(
        TlsStream::client, [self = shared_from_this()](auto error) { self->OnTlsDone(error); });
  }

  void OnTlsDone(std::error_code error) {
    SSL* ssl = tls_->stream.native_handle();
    const std::optional<tls::Validity> validity = tls::ValidityOfPeer(*ssl);
    if (validity && request_.on_certificate) request_.on_certificate(*validity);
    if (!error) {
      Report("tls", absl::OkStatus(), SSL_get_version(ssl));
      return Finish(std::move(tls_));
    }
    Cause cause = error == asio::error::operation_aborted
                      ? Cause::kSilentInTlsHandshake
                      : CauseOfSystemError(error, Cause::kTlsHandshakeFailed);
    std::string text = "the TLS handshake failed: " + Explain(error);
    if (const auto verdict = SSL_get_verify_result(ssl); verdict != X509_V_OK) {
      const absl::Time now = absl::Now();
      const auto lapse = validity ? validity->Lapse(now) : std::nullopt;
      text += ": " + lapse.value_or(X509_verify_cert_error_string(verdict));
      if (lapse) {
        cause = now >= validity->until ? Cause::kServerCertificateExpired
                                       : Cause::kServerCertificateNotYetValid;
      }
    }
    Fail("tls", cause, text);
  }

  void Limit(TimePoint when, void (*interrupt)(Dialler&)) {
    alarm_.Set(when, [weak = weak_from_this(), interrupt] {
      if (const auto self = weak.lock()) interrupt(*self);
    });
  }

  void CloseSocket() {
    std::error_code ignored;
    socket_.close(ignored);
  }

  std::string Silence() const {
    return fmt::format("no answer within connect_timeout ({})", ToText(request_.timeout));
  }

  std::string Explain(std::error_code error) const {
    return error == asio::error::operation_aborted ? Silence() : error.message();
  }

  void Report(std::string_view step, const absl::Status& status, std::string_view detail) const {
    if (request_.on_step) request_.on_step(step, status, detail);
  }

  void Fail(std::string_view step, Cause cause, std::string_view text) {
    const absl::Status failure = MakeError(Reason::kRedisUnreachable, cause, text);
    Report(step, failure, text);
    Finish(failure);
  }

  void Finish(absl::StatusOr<std::unique_ptr<Transport>> result) {
    alarm_.Cancel();
    std::exchange(done_, nullptr)(std::move(result));
  }

  Loop& loop_;
  const DialRequest request_;
  const TimePoint deadline_ = After(Now(), request_.timeout);
  Callback done_;
  std::deque<Protocol::endpoint> targets_;
  Socket socket_;
  std::shared_ptr<asio::ssl::context> tls_context_;
  std::unique_ptr<StreamTransport<TlsStream>> tls_;
  Alarm alarm_;
};

}  // namespace

void Dial(Loop& loop, Resolver& resolver, DialRequest request,
          absl::AnyInvocable<void(absl::StatusOr<std::unique_ptr<Transport>>)> done) {
  loop.Post([&loop, &resolver, request = std::move(request), done = std::move(done)]() mutable {
    std::make_shared<Dialler>(loop, std::move(request), std::move(done))->Resolve(resolver);
  });
}

}  // namespace cistern::redis
