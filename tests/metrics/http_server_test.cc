#include "metrics/http/http_server.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <deque>
#include <memory>
#include <string>

#include "tests/support/http.h"
#include "tests/support/idle_socket.h"
#include "tests/support/threads.h"
#include "tests/support/wait.h"

namespace cistern::metrics {
namespace {

using test::HttpGet;
using test::IdleSocket;
using testing::StartsWith;

class HttpServerTest : public testing::Test {
 protected:
  std::string Render() {
    ++renderings_;
    stalled_.wait(true);
    return page_;
  }

  const std::string page_ = std::string(1 << 20, 'm');
  std::atomic<bool> ready_ = true;
  std::atomic<bool> stalled_ = false;
  std::atomic<int> renderings_ = 0;
  const std::unique_ptr<Acceptor> acceptor_ = Acceptor::Open({.host = "127.0.0.1"}).value();
  const std::string address_ = acceptor_->address().ToString();
  const HttpServer server_{*acceptor_,
                           {.metrics = [this](const auto& /*scraper*/) { return Render(); },
                            .ready = [this] { return ready_.load(); }}};
};

TEST_F(HttpServerTest, ServesItsThreePages) {
  EXPECT_TRUE(HttpGet(address_, "/metrics?a=b").body == page_);
  EXPECT_EQ(HttpGet(address_, "/readyz").status, 200);
  ready_ = false;
  EXPECT_EQ(HttpGet(address_, "/readyz").status, 503);
  EXPECT_EQ(HttpGet(address_, "/livez").status, 200);
  EXPECT_EQ(HttpGet(address_, "/").status, 404);
  EXPECT_THAT(IdleSocket(address_).Exchange("HEAD /metrics HTTP/1.0\r\n\r\n"),
              testing::AllOf(StartsWith("HTTP/1.1 200"), testing::EndsWith("\r\n\r\n")));
}

TEST_F(HttpServerTest, ServesARequestWithALongToken) {
  const std::string header = "Authorization: Bearer " + std::string(60'000, 't');
  EXPECT_THAT(IdleSocket(address_).Exchange("GET /livez HTTP/1.1\r\n" + header + "\r\n\r\n"),
              StartsWith("HTTP/1.1 200"));
}

TEST_F(HttpServerTest, RefusesJunk) {
  const auto reply_to = [&](const std::string& bytes) {
    return IdleSocket(address_).Exchange(bytes);
  };
  EXPECT_THAT(reply_to("POST /metrics HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 405"));
  EXPECT_THAT(reply_to("PRI * HTTP/2.0\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(reply_to("\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  EXPECT_EQ(reply_to(std::string(2 * HttpServer::kMaxRequestBytes, 'x')), "");
  EXPECT_EQ(HttpGet(address_, "/livez").status, 200);
}

TEST_F(HttpServerTest, SilentClientsMakeWayForAProbe) {
  std::deque<IdleSocket> silent;
  for (std::size_t i = 0; i < 2 * HttpServer::kMaxConnections; ++i) silent.emplace_back(address_);
  EXPECT_EQ(HttpGet(address_, "/livez").status, 200);
  EXPECT_EQ(silent.front().Exchange("GET /livez HTTP/1.1\r\n\r\n"), "");
  EXPECT_THAT(silent.back().Exchange("GET /livez HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 200"));
}

TEST_F(HttpServerTest, ASlowScrapeHoldsUpNoProbe) {
  stalled_ = true;
  auto scrapes = test::InBackground([&] {
    test::RunTogether(4, [&](int) { EXPECT_EQ(HttpGet(address_, "/metrics").status, 200); });
  });
  EXPECT_TRUE(test::WaitUntil([&] { return renderings_ > 0; }));
  EXPECT_EQ(HttpGet(address_, "/livez").status, 200);
  stalled_ = false;
  stalled_.notify_all();
  scrapes.wait();
}

TEST_F(HttpServerTest, APortInUseIsAnError) {
  EXPECT_EQ(Acceptor::Open(acceptor_->address()).status().message(),
            "cannot listen on " + address_ + ": Address already in use");
}

}  // namespace
}  // namespace cistern::metrics
