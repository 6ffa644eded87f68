#ifndef CISTERN_SERVICE_ADMIN_SERVERS_H_
#define CISTERN_SERVICE_ADMIN_SERVERS_H_

#include "cistern/v1/admin.pb.h"
#include "service/admin/admin.h"

// The admin calls that ask the Redis servers themselves.
namespace cistern::service {

void Diagnose(Admin& admin, const v1::DiagnoseRequest& request, v1::DiagnoseResponse& response,
              Done done);
void GetServerInfo(Admin& admin, const v1::GetServerInfoRequest& request,
                   v1::GetServerInfoResponse& response, Done done);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_ADMIN_SERVERS_H_
