// Calls with very long durations and very large headers.

#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/support/idle_socket.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

// An HTTP/2 frame of under 256 bytes.
std::string Http2Frame(char type, char flags, char stream, const std::string& body) {
  return std::string{0, 0, static_cast<char>(body.size()), type, flags, 0, 0, 0, stream} + body;
}

std::string Http2Header(const std::string& name, const std::string& value) {
  return std::string{0, static_cast<char>(name.size())} + name + static_cast<char>(value.size()) +
         value;
}

// What a server sends back for a call. gRPC's C++ client would cut the timeout to three years.
std::string CallWithTimeout(const std::string& address, const std::string& path,
                            const std::string& request, const std::string& timeout) {
  constexpr char kData = 0;
  constexpr char kHeaders = 1;
  constexpr char kSettings = 4;
  constexpr char kEndStream = 1;
  constexpr char kEndHeaders = 4;
  const std::string headers = Http2Header(":method", "POST") + Http2Header(":scheme", "http") +
                              Http2Header(":path", path) + Http2Header(":authority", "cistern") +
                              Http2Header("content-type", "application/grpc") +
                              Http2Header("te", "trailers") + Http2Header("grpc-timeout", timeout);
  const std::string message = std::string{0, 0, 0, 0, static_cast<char>(request.size())} + request;
  return IdleSocket(address).Exchange(
      "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + Http2Frame(kSettings, 0, 0, "") +
          Http2Frame(kHeaders, kEndHeaders, 1, headers) + Http2Frame(kData, kEndStream, 1, message),
      "grpc-status");
}

CallOptions WithBaggage(std::size_t bytes) {
  return {.metadata = {{"baggage", std::string(bytes / 2, 'b')},
                       {"tracestate", std::string(bytes / 2, 't')}}};
}

using ExtremesTest = ServiceFixture;

TEST_F(ExtremesTest, ATimeoutOfCenturiesIsServed) {
  redis_.Command("SET", "a", "the value");
  const auto call = [&](const std::string& method, const auto& request, const char* timeout) {
    return CallWithTimeout(cistern_.address(), "/cistern.v1.CacheService/" + method,
                           request.message.SerializeAsString(), timeout);
  };
  const Proto<v1::GetRequest> get("key: 'a'");
  const Proto<v1::BatchRequest> batch("operations {get {key: 'a'}}");
  const Proto<v1::BorrowRequest> borrow("args: ['GET', 'a']");
  for (const char* timeout : {"876000H", "2100000H", "2562047H", "2562048H", "5124096H",
                              "99999999H", "99999999M", "99999999S"}) {
    SCOPED_TRACE(timeout);
    EXPECT_THAT(call("Get", get, timeout), HasSubstr("the value"));
    EXPECT_THAT(call("BatchStream", batch, timeout), HasSubstr("the value"));
    EXPECT_THAT(call("Borrow", borrow, timeout), HasSubstr("the value"));
    EXPECT_THAT(CallWithTimeout(cistern_.admin_address(), "/cistern.v1.AdminService/ListPools", "",
                                timeout),
                HasSubstr("shared"));
  }
  const Scrape metrics = cistern_.Metrics();
  EXPECT_EQ(metrics.Sum("cistern_operations_total", {{"outcome", "ok"}}), 24);
}

TEST_F(ExtremesTest, TheLongestDurationsInRequestsAreServed) {
  const CisternProcess cistern(
      OneCache(redis_.url(), std::string(kLongTimeouts) + "near_cache: {}"));
  // Go's longest, and Protobuf's.
  for (const std::string span :
       {"{seconds: 9223372036 nanos: 854775807}", "{seconds: 315576000000 nanos: 999999999}"}) {
    SCOPED_TRACE(span);
    const auto with_span = [&](const std::string& fields) { return fields + span; };
    for (const char* option : {"max_wait", "max_lifetime", "time_between_eviction_runs"}) {
      EXPECT_THAT(
          cistern.Call(&AdminRpc::UpdatePoolConfig, absl::StrCat("config {", option, span, "}")),
          Succeeds());
    }
    EXPECT_THAT(cistern.Open(&AdminRpc::WatchPools, with_span("interval ")).Read(), Succeeds());
    EXPECT_THAT(cistern.Call(&CacheRpc::Set, with_span("key: 'a' value: '1' ttl ")), Succeeds());
    EXPECT_THAT(cistern.Call(&CacheRpc::Expire, with_span("key: 'a' ttl ")), Succeeds());
    EXPECT_THAT(cistern.Call(&CacheRpc::GetAndExpire, with_span("key: 'a' ttl ")), Finds("1"));
    EXPECT_THAT(cistern.Get("a"), Finds("1"));
    EXPECT_GT(cistern.Call(&CacheRpc::GetTtl, "key: 'a'")->ttl().seconds(), 9'223'371'000);

    ASSERT_THAT(cistern.Call(&CacheRpc::Delete, "key: 'b'"), Succeeds());  // Drops its claim.
    const auto claim = cistern.Call(&CacheRpc::GetOrClaim, with_span("key: 'b' claim_ttl "));
    EXPECT_THAT(claim->claim(), Not(IsEmpty()));
    redis_.Command("RPUSH", "queue", "job");
    EXPECT_THAT(cistern.Execute({"BLPOP", "queue", "9223372037"}), Succeeds());
  }
}

TEST_F(ExtremesTest, LargeHeadersAreServedOnBothPorts) {
  auto bystander = cistern_.Open(&CacheRpc::Borrow);
  ASSERT_THAT(bystander.Ask("args: 'PING'"), Succeeds());
  for (const std::size_t bytes : {9'000, 33'000, 64'000}) {
    SCOPED_TRACE(bytes);
    EXPECT_THAT(cistern_.Call(&CacheRpc::Get, "key: 'a'", WithBaggage(bytes)), Misses());
    EXPECT_THAT(cistern_.Open(&CacheRpc::BatchStream, WithBaggage(bytes)).Ask(""), Succeeds());
    EXPECT_THAT(cistern_.Call(&AdminRpc::ListPools, "", WithBaggage(bytes)), Succeeds());
  }
  EXPECT_THAT(bystander.Ask("args: 'PING'"), Succeeds());
}

TEST_F(ExtremesTest, HeadersOverTheLimitHarmNoOtherConnection) {
  auto bystander = cistern_.Open(&CacheRpc::Borrow);
  ASSERT_THAT(bystander.Ask("args: 'PING'"), Succeeds());
  const auto refused = cistern_.NewClient().Call(&CacheRpc::Set, "key: 'a'", WithBaggage(200'000));
  EXPECT_EQ(refused.code, grpc::RESOURCE_EXHAUSTED);
  EXPECT_THAT(refused.message, HasSubstr("metadata size"));
  EXPECT_THAT(bystander.Ask("args: 'PING'"), Succeeds());
  EXPECT_THAT(cistern_.Get("a"), Misses());
}

}  // namespace
}  // namespace cistern::test
