#ifndef CISTERN_SERVICE_ADMIN_POOL_ACTIONS_H_
#define CISTERN_SERVICE_ADMIN_POOL_ACTIONS_H_

#include "cistern/v1/admin.pb.h"
#include "service/admin/admin.h"

// The admin calls that act on connections. Each answers when it is done.
namespace cistern::service {

void AddConnections(Admin& admin, const v1::AddConnectionsRequest& request,
                    v1::AddConnectionsResponse& response, Done done);
void ClearPool(Admin& admin, const v1::ClearPoolRequest& request, v1::ClearPoolResponse& response,
               Done done);
void RunEviction(Admin& admin, const v1::RunEvictionRequest& request,
                 v1::RunEvictionResponse& response, Done done);
void InvalidateConnection(Admin& admin, const v1::InvalidateConnectionRequest& request,
                          v1::InvalidateConnectionResponse& response, Done done);
void SuspendPool(Admin& admin, const v1::SuspendPoolRequest& request,
                 v1::SuspendPoolResponse& response, Done done);
void ResumePool(Admin& admin, const v1::ResumePoolRequest& request,
                v1::ResumePoolResponse& response, Done done);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_ADMIN_POOL_ACTIONS_H_
