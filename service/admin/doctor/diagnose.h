#ifndef CISTERN_SERVICE_ADMIN_DOCTOR_DIAGNOSE_H_
#define CISTERN_SERVICE_ADMIN_DOCTOR_DIAGNOSE_H_

#include "cistern/v1/admin.pb.h"
#include "service/admin/admin.h"

namespace cistern::service {

// Says why calls fail now, from Cistern's own state and from fresh connections to Redis.
void Diagnose(Admin& admin, const v1::DiagnoseRequest& request, v1::DiagnoseResponse& response,
              Done done);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_ADMIN_DOCTOR_DIAGNOSE_H_
