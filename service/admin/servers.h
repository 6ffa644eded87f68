#ifndef CISTERN_SERVICE_ADMIN_SERVERS_H_
#define CISTERN_SERVICE_ADMIN_SERVERS_H_

#include "cistern/v1/admin.pb.h"
#include "service/admin/admin.h"

namespace cistern::service {

// Asks the Redis servers themselves.
void GetServerInfo(Admin& admin, const v1::GetServerInfoRequest& request,
                   v1::GetServerInfoResponse& response, Done done);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_ADMIN_SERVERS_H_
