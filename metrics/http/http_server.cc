#include "metrics/http/http_server.h"

#include <spdlog/fmt/fmt.h>

#include <array>
#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>
#include <asio/read_until.hpp>
#include <asio/steady_timer.hpp>
#include <asio/thread_pool.hpp>
#include <asio/write.hpp>
#include <chrono>
#include <deque>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"

namespace cistern::metrics {

// One connection, which closes when the last pointer goes.
struct HttpExchange {
  explicit HttpExchange(asio::thread_pool& io) : socket(io), timeout(io) {}

  void Close() {
    std::error_code ignored;
    (void)socket.close(ignored);
  }

  asio::ip::tcp::socket socket;
  asio::steady_timer timeout;
  std::string request;
  bool wants_body = true;
  std::optional<Scraper> scraper;
  std::string headers;
};

namespace {

constexpr auto kExchangeTimeout = std::chrono::seconds(15);

using HttpExchangePtr = std::shared_ptr<HttpExchange>;
using SharedText = std::shared_ptr<const std::string>;

void Respond(const HttpExchangePtr& exchange, std::string_view status, const SharedText& body) {
  exchange->headers = fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
      "Content-Length: {}\r\nAllow: GET, HEAD\r\nConnection: close\r\n\r\n",
      status, body->size());
  const std::array<asio::const_buffer, 2> parts = {
      asio::buffer(exchange->headers),
      asio::buffer(*body, exchange->wants_body ? body->size() : 0)};
  asio::async_write(exchange->socket, parts, [exchange, body](std::error_code, std::size_t) {});
}

void Respond(const HttpExchangePtr& exchange, std::string_view status, const char* body) {
  Respond(exchange, status, std::make_shared<const std::string>(body));
}

// Prometheus, and the collectors that are built on it, send their timeout with each scrape.
std::optional<Scraper> ScraperOf(const HttpExchange& exchange) {
  constexpr absl::string_view kTimeoutHeader = "X-Prometheus-Scrape-Timeout-Seconds:";
  for (const absl::string_view line : absl::StrSplit(exchange.request, "\r\n")) {
    double seconds = 0;
    if (!absl::StartsWithIgnoreCase(line, kTimeoutHeader) ||
        !absl::SimpleAtod(line.substr(kTimeoutHeader.size()), &seconds)) {
      continue;
    }
    std::error_code ignored;
    return Scraper{exchange.socket.remote_endpoint(ignored).address().to_string(),
                   absl::ToChronoNanoseconds(absl::Seconds(seconds))};
  }
  return std::nullopt;
}

}  // namespace

class HttpServer::Core {
 public:
  Core(Acceptor& acceptor, Pages pages) : acceptor_(acceptor), pages_(std::move(pages)) {
    acceptor_.Start([this](int socket) {
      auto exchange = std::make_shared<HttpExchange>(io_);
      // The protocol only matters to calls that return an address.
      exchange->socket.assign(asio::ip::tcp::v6(), socket);
      asio::post(io_, [this, exchange] { Begin(exchange); });
    });
  }

  ~Core() {
    acceptor_.Close();
    for (asio::thread_pool* thread : {&io_, &renderer_}) {
      thread->stop();
      thread->join();
    }
  }

 private:
  void Begin(const HttpExchangePtr& exchange) {
    std::erase_if(open_, [](const auto& entry) { return entry.expired(); });
    if (open_.size() == kMaxConnections) {
      if (const auto oldest = open_.front().lock()) oldest->Close();
      open_.pop_front();
    }
    open_.push_back(exchange);

    exchange->timeout.expires_after(kExchangeTimeout);
    exchange->timeout.async_wait([weak = std::weak_ptr(exchange)](std::error_code) {
      if (const auto late = weak.lock()) late->Close();
    });
    asio::async_read_until(exchange->socket,
                           asio::dynamic_buffer(exchange->request, kMaxRequestBytes), "\r\n\r\n",
                           [this, exchange](std::error_code error, std::size_t) {
                             if (!error) Route(exchange);
                           });
  }

  void Route(const HttpExchangePtr& exchange) {
    const std::vector<std::string> words =
        absl::StrSplit(exchange->request.substr(0, exchange->request.find('\r')), ' ');
    if (words.size() != 3 || !words[2].starts_with("HTTP/1.")) {
      return Respond(exchange, "400 Bad Request", "this port speaks HTTP/1.1\n");
    }
    if (words[0] != "GET" && words[0] != "HEAD") {
      return Respond(exchange, "405 Method Not Allowed", "use GET\n");
    }
    exchange->wants_body = words[0] == "GET";
    const std::string path = words[1].substr(0, words[1].find('?'));
    if (path == "/metrics") {
      exchange->scraper = ScraperOf(*exchange);
      scrapes_.push_back(exchange);
      return Render();
    }
    if (path != "/livez" && path != "/readyz") {
      return Respond(exchange, "404 Not Found", "try /metrics, /livez or /readyz\n");
    }
    if (path == "/readyz" && !pages_.ready()) {
      return Respond(exchange, "503 Service Unavailable", "not ready\n");
    }
    Respond(exchange, "200 OK", "ok\n");
  }

  // One rendering serves all the scrapes of one scraper that came before it began.
  void Render() {
    std::erase_if(scrapes_, [](const auto& scrape) { return !scrape->socket.is_open(); });
    if (scrapes_.empty() || !being_served_.empty()) return;
    const std::optional<Scraper> scraper = scrapes_.front()->scraper;
    for (const auto& scrape : std::exchange(scrapes_, {})) {
      (scrape->scraper == scraper ? being_served_ : scrapes_).push_back(scrape);
    }
    asio::post(renderer_, [this, scraper] {
      asio::post(io_, [this, text = std::make_shared<const std::string>(pages_.metrics(scraper))] {
        for (const auto& scrape : std::exchange(being_served_, {})) Respond(scrape, "200 OK", text);
        Render();
      });
    });
  }

  Acceptor& acceptor_;
  const Pages pages_;
  asio::thread_pool io_{1};
  asio::thread_pool renderer_{1};

  // Used only on `io_`.
  std::deque<std::weak_ptr<HttpExchange>> open_;  // Oldest first.
  std::vector<HttpExchangePtr> scrapes_;
  std::vector<HttpExchangePtr> being_served_;
};

HttpServer::HttpServer(Acceptor& acceptor, Pages pages)
    : core_(std::make_unique<Core>(acceptor, std::move(pages))) {}

HttpServer::~HttpServer() = default;

}  // namespace cistern::metrics
