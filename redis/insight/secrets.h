#ifndef CISTERN_REDIS_INSIGHT_SECRETS_H_
#define CISTERN_REDIS_INSIGHT_SECRETS_H_

#include <memory>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "redis/insight/monitor.h"
#include "redis/routing/router.h"
#include "tls/validity.h"

// How one cache's passwords and certificates stand, its sentinels' included. Thread-safe.
namespace cistern::redis {

// Those of its files as they are in force, and those that its servers have lately shown. Reads a
// file that has changed, so not for a loop.
std::vector<tls::CertificateInUse> CertificatesOf(const Profile& profile);

// The servers that refuse their `password_file`, but take the password that it held before.
std::vector<LoginRecord> ServersOnPreviousPassword(const Profile& profile);

// Opens a fresh connection to each server. Calls `done` on a loop, with REDIS_AUTH_FAILED if a
// password or a certificate is refused. A server that is down, or silent for two seconds, is not.
void TrySecrets(std::shared_ptr<const Profile> profile, const Router& router,
                const Monitor& monitor, absl::AnyInvocable<void(absl::Status)> done);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_INSIGHT_SECRETS_H_
