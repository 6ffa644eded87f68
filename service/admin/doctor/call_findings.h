#ifndef CISTERN_SERVICE_ADMIN_DOCTOR_CALL_FINDINGS_H_
#define CISTERN_SERVICE_ADMIN_DOCTOR_CALL_FINDINGS_H_

#include <vector>

#include "redis/insight/findings.h"
#include "service/admin/doctor/call_history.h"

namespace cistern::service {

// Whether any of them failed for a reason that is not the caller's own.
bool HasFaults(const std::vector<CallTally>& recent);

// Fails only on a fault that is there now: one that went on in `watched`, the operations that ended
// while the diagnosis ran, or late answers from a server that is still slow. Other faults in
// `recent`, which is from CallHistory, give a warning.
redis::Finding JudgeCalls(const std::vector<CallTally>& recent, const CallTally& watched,
                          bool server_is_slow);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_ADMIN_DOCTOR_CALL_FINDINGS_H_
