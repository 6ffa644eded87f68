#ifndef CISTERN_REDIS_PROTOCOL_ADVICE_H_
#define CISTERN_REDIS_PROTOCOL_ADVICE_H_

#include <string_view>

#include "absl/status/status.h"
#include "base/cause.h"

namespace cistern::redis {

// What an operator can do about `cause`; empty if nothing is known.
// Diagnose, a failed connect and a failed validation all use these words.
std::string_view AdviceFor(Cause cause);

// Whether a connect failed on a password or a certificate. REQUIRES: !failure.ok().
bool IsRefusedSecret(const absl::Status& failure);

// `failure`, with its advice after its message.
absl::Status WithAdvice(const absl::Status& failure);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_PROTOCOL_ADVICE_H_
