#include "tests/support/http.h"
#include "tests/support/service/fixtures.h"
#include "tests/support/service/standard_services.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

using StandardServicesTest = ServiceFixture;

TEST_F(StandardServicesTest, OnlyACachesOwnHealthFollowsRedis) {
  const auto cache_becomes = [&](const char* status) {
    return WaitUntil([&] {
      cistern_.Get("a");
      return CheckHealth(cistern_.channel(), "cache/default") == status &&
             CheckHealth(cistern_.admin_channel(), "cache/default") == status;
    });
  };
  EXPECT_TRUE(cache_becomes("SERVING"));
  EXPECT_EQ(CheckHealth(cistern_.channel(), "cache/other"), "NOT_FOUND");

  redis_.Kill();
  EXPECT_TRUE(cache_becomes("NOT_SERVING"));
  EXPECT_EQ(CheckHealth(cistern_.channel()), "SERVING");
  EXPECT_EQ(CheckHealth(cistern_.admin_channel()), "SERVING");
  EXPECT_EQ(HttpGet(cistern_.metrics_address(), "/livez").status, 200);
  EXPECT_EQ(HttpGet(cistern_.metrics_address(), "/readyz").status, 200);

  redis_.Restart();
  EXPECT_TRUE(cache_becomes("SERVING"));
}

TEST_F(StandardServicesTest, EachPortReflectsItsOwnService) {
  EXPECT_THAT(ReflectServices(cistern_.channel()),
              AllOf(HasSubstr("cistern.v1.CacheService"), Not(HasSubstr("AdminService"))));
  EXPECT_THAT(ReflectServices(cistern_.admin_channel()),
              AllOf(HasSubstr("cistern.v1.AdminService"), Not(HasSubstr("CacheService"))));
  EXPECT_THAT(ReflectSymbol(cistern_.channel(), "cistern.v1.CacheService"),
              HasSubstr("GetAndExpireRequest"));
}

TEST_F(StandardServicesTest, NeitherPortTakesTheOthersCalls) {
  const Client crossed(cistern_.admin_address(), cistern_.address());
  EXPECT_EQ(crossed.Call(&AdminRpc::ListPools).code, grpc::UNIMPLEMENTED);
  EXPECT_EQ(crossed.Get("a").code, grpc::UNIMPLEMENTED);
}

}  // namespace
}  // namespace cistern::test
