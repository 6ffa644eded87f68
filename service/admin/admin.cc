#include "service/admin/admin.h"

#include "cistern/v1/admin.pb.h"
#include "redis/call/errors.h"
#include "service/admin/pools.h"

namespace cistern::service {
namespace {

void ReloadConfig(Admin& admin, const v1::ReloadConfigRequest& /*request*/,
                  v1::ReloadConfigResponse& response, Done done) {
  const auto report = admin.config.Reload();
  if (!report.ok()) return done(MakeError(Reason::kInvalidRequest, MessageOf(report.status())));
  response.mutable_changes()->Assign(report->changes.begin(), report->changes.end());
  response.mutable_needs_restart()->Assign(report->needs_restart.begin(),
                                           report->needs_restart.end());
  done(absl::OkStatus());
}

}  // namespace

rpc::Service AdminService(Admin& admin) {
  return {.name = "cistern.v1.AdminService",
          .methods =
              {
                  {"ListPools", AdminCall(admin, ListPools)},
                  {"ReloadConfig", AdminCall(admin, ReloadConfig)},
              },
          .gate = [&admin](const rpc::Call& call) {
            return admin.config.backend().directory.Get()->CheckAdmin(call);
          }};
}

}  // namespace cistern::service
