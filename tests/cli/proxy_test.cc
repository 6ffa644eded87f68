#include "cli/rpc/proxy.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "absl/cleanup/cleanup.h"

namespace cistern::cli {
namespace {

TEST(ProxyTest, KnowsEachFormOfALocalAddress) {
  for (const char* local :
       {"127.0.0.1:1", "127.9.9.9:1", "[::1]:1", "[::ffff:127.0.0.1]:1", "0.0.0.0:1", "[::]:1",
        "LOCALHOST:1", "localhost.:1", "a.localhost:1"}) {
    EXPECT_TRUE(IsLocalAddress(local)) << local;
  }
  for (const char* remote : {"128.0.0.1:1", "[::2]:1", "127.0.0.1.test:1", "notlocalhost:1"}) {
    EXPECT_FALSE(IsLocalAddress(remote)) << remote;
  }
}

TEST(ProxyTest, NamesTheProxyOnlyWhereItIsUsed) {
  setenv("grpc_proxy", "http://me:secret@proxy.test:3128/", 1);
  setenv("no_grpc_proxy", "other.test, .svc", 1);
  const absl::Cleanup unset = [] {
    unsetenv("grpc_proxy");
    unsetenv("no_grpc_proxy");
  };
  EXPECT_EQ(DescribeProxyFor("cistern.test:1"), "proxy.test:3128 (from grpc_proxy)");
  EXPECT_EQ(DescribeProxyFor("cistern.shop.svc:1"), std::nullopt);
  EXPECT_EQ(DescribeProxyFor("127.0.0.1:1"), std::nullopt);
}

}  // namespace
}  // namespace cistern::cli
