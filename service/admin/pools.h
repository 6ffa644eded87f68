#ifndef CISTERN_SERVICE_ADMIN_POOLS_H_
#define CISTERN_SERVICE_ADMIN_POOLS_H_

#include <memory>

#include "cistern/v1/admin.pb.h"
#include "service/admin/admin.h"
#include "service/admin/selection.h"

// The admin calls that show the pool.
namespace cistern::service {

void ListPools(Admin& admin, const v1::ListPoolsRequest& request, v1::ListPoolsResponse& response,
               Done done);
rpc::StreamFactory WatchPools(Admin& admin);
void ListConnections(Admin& admin, const v1::ListConnectionsRequest& request,
                     v1::ListConnectionsResponse& response, Done done);

// Adds the selected pools, from one snapshot, and returns their total.
v1::Pool DescribePools(const Admin& admin, const Selection& selection,
                       google::protobuf::RepeatedPtrField<v1::Pool>& pools);
v1::Connection DescribeConnection(const redis::ConnectionPool::ObjectInfo& info);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_ADMIN_POOLS_H_
