#include "base/acceptor.h"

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

namespace cistern {
namespace {

using asio::ip::tcp;

constexpr auto kAcceptRetryDelay = std::chrono::milliseconds(50);

class AsioAcceptor final : public Acceptor {
 public:
  explicit AsioAcceptor(Address address) : address_(std::move(address)) {
    const auto found = tcp::resolver(io_).resolve(address_.host, std::to_string(address_.port));
    // `localhost` has both kinds, and more callers reach the IPv4 one.
    const auto ipv4 = std::find_if(found.begin(), found.end(), [](const auto& entry) {
      return entry.endpoint().address().is_v4();
    });
    const tcp::endpoint endpoint = (ipv4 != found.end() ? ipv4 : found.begin())->endpoint();
    socket_.open(endpoint.protocol());
    socket_.set_option(tcp::acceptor::reuse_address(true));
    if (endpoint.address().is_v6()) socket_.set_option(asio::ip::v6_only(false));
    socket_.bind(endpoint);
    socket_.listen();
    address_.port = socket_.local_endpoint().port();
  }
  ~AsioAcceptor() override { Close(); }

  const Address& address() const override { return address_; }

  void Start(OnConnection on_connection) override {
    on_connection_ = std::move(on_connection);
    Accept();
    thread_ = std::thread([this] { io_.run(); });
  }

  void Close() override {
    io_.stop();
    if (thread_.joinable()) thread_.join();
    socket_.close();
  }

 private:
  void Accept() {
    socket_.async_accept([this](std::error_code error, tcp::socket socket) {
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

  Address address_;
  asio::io_context io_{1};
  tcp::acceptor socket_{io_};
  asio::steady_timer retry_{io_};
  OnConnection on_connection_;
  std::thread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Acceptor>> Acceptor::Open(const Address& address) {
  try {
    return std::make_unique<AsioAcceptor>(address);
  } catch (const std::system_error& error) {
    return absl::UnavailableError("cannot listen on " + address.ToString() + ": " +
                                  error.code().message());
  }
}

}  // namespace cistern
