#ifndef CISTERN_REDIS_IO_SYSTEM_ERROR_H_
#define CISTERN_REDIS_IO_SYSTEM_ERROR_H_

#include <system_error>

#include "base/cause.h"

namespace cistern::redis {

// The cause that an error of the system, Asio or OpenSSL stands for, or else `otherwise`.
Cause CauseOfSystemError(std::error_code error, Cause otherwise = Cause::kUnknown);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_SYSTEM_ERROR_H_
