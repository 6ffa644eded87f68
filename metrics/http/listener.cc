#include "metrics/http/listener.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ip/v6_only.hpp>
#include <asio/steady_timer.hpp>
#include <chrono>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

namespace cistern::metrics {
namespace {

using asio::ip::tcp;

constexpr auto kAcceptRetryDelay = std::chrono::milliseconds(50);

class AsioListener final : public Listener {
 public:
  explicit AsioListener(redis::Address address) : address_(std::move(address)) {
    const auto found = tcp::resolver(io_).resolve(address_.host, std::to_string(address_.port));
    // `localhost` has both kinds, and more callers reach the IPv4 one.
    const auto ipv4 = std::find_if(found.begin(), found.end(), [](const auto& entry) {
      return entry.endpoint().address().is_v4();
    });
    const tcp::endpoint endpoint = (ipv4 != found.end() ? ipv4 : found.begin())->endpoint();
    acceptor_.open(endpoint.protocol());
    acceptor_.set_option(tcp::acceptor::reuse_address(true));
    if (endpoint.address().is_v6()) acceptor_.set_option(asio::ip::v6_only(false));
    acceptor_.bind(endpoint);
    acceptor_.listen();
    address_.port = acceptor_.local_endpoint().port();
  }
  ~AsioListener() override { Close(); }

  const redis::Address& address() const override { return address_; }

  void Start(OnConnection on_connection) override {
    on_connection_ = std::move(on_connection);
    Accept();
    thread_ = std::thread([this] { io_.run(); });
  }

  void Close() override {
    io_.stop();
    if (thread_.joinable()) thread_.join();
    acceptor_.close();
  }

 private:
  void Accept() {
    acceptor_.async_accept([this](std::error_code error, tcp::socket socket) {
      if (error) return RetryAfter(error);
      // Neither can fail, unless the caller has left already.
      (void)socket.set_option(tcp::no_delay(true), error);
      (void)socket.native_non_blocking(true, error);
      on_connection_(socket.release());
      Accept();
    });
  }

  void RetryAfter(std::error_code error) {
    spdlog::error("cannot accept a connection on {}: {}", address_.ToString(), error.message());
    retry_.expires_after(kAcceptRetryDelay);
    retry_.async_wait([this](std::error_code) { Accept(); });
  }

  redis::Address address_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_{io_};
  asio::steady_timer retry_{io_};
  OnConnection on_connection_;
  std::thread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Open(const redis::Address& address) {
  try {
    return std::make_unique<AsioListener>(address);
  } catch (const std::system_error& error) {
    return absl::UnavailableError("cannot listen on " + address.ToString() + ": " +
                                  error.code().message());
  }
}

}  // namespace cistern::metrics
