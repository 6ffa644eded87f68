#ifndef CISTERN_SERVICE_ADMIN_POOLS_H_
#define CISTERN_SERVICE_ADMIN_POOLS_H_

#include "cistern/v1/admin.pb.h"
#include "service/admin/admin.h"

namespace cistern::service {

void ListPools(Admin& admin, const v1::ListPoolsRequest& request, v1::ListPoolsResponse& response,
               Done done);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_ADMIN_POOLS_H_
