#ifndef CISTERN_SERVICE_LIFECYCLE_HOST_H_
#define CISTERN_SERVICE_LIFECYCLE_HOST_H_

// What the service asks of the operating system.

#include <string>

#include "pool/clock.h"

namespace cistern::service {

std::string HostName();

// Raises the soft limit on descriptors to the hard one.
void RaiseDescriptorLimit();

enum class Signal { kNone, kStop, kReload };

// Ignores SIGPIPE, and keeps the others for WaitForSignal(). Call it before starting threads.
void HoldSignals();
Signal WaitForSignal(Duration limit);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_LIFECYCLE_HOST_H_
