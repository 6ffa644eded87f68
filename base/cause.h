#ifndef CISTERN_BASE_CAUSE_H_
#define CISTERN_BASE_CAUSE_H_

#include <cstdint>

namespace cistern {

// What lies behind a failure, more exactly than its Reason says. It is set where the failure is
// first seen, so that no later code has to read a message. Callers never see it.
enum class Cause : std::uint8_t {
  kUnknown,

  // On this machine.
  kOutOfDescriptors,
  kNoSuchFile,
  kUnusablePasswordFile,

  // On the way to the server.
  kUnknownHost,
  kSilentResolver,
  kConnectionRefused,
  kSilentServer,  // To a connect, a login or a command.
  kHungUpInHandshake,
  kHungUpInHandshakeOverTls,
  kNotRedis,

  // In TLS.
  kNotTls,
  kSilentInTlsHandshake,
  kTlsHandshakeFailed,
  kUntrustedServer,
  kServerCertificateExpired,
  kServerCertificateNotYetValid,
  kClientCertificateMissing,
  kClientCertificateExpired,
  kTlsAlert,  // Any other refusal by the server.

  // In the server's answer.
  kPasswordMissing,
  kPasswordWrong,
  kPasswordNotNeeded,
  kPingDenied,
  kSelectDenied,
  kSelectInCluster,
  kNoSuchDatabase,
  kTooManyClients,
  kProtectedMode,
  kLoading,
  kBusy,
  kNotACluster,
  kNotASentinel,
  kUnknownMaster,
  kNoSlots,
  kClusterDown,
  kReadOnly,
  kMasterDown,
  kTooFewReplicas,
  kSnapshotFailed,
  kRedisFull,
  kArgumentTooLong,
  kUnknownCommand,
};

// Whether the failure is that no answer came in time. The Reason does not tell: a connect that
// timed out is as unreachable as one that was refused, and a caller's deadline is a TIMEOUT too.
constexpr bool IsSilence(Cause cause) {
  return cause == Cause::kSilentResolver || cause == Cause::kSilentServer ||
         cause == Cause::kSilentInTlsHandshake;
}

}  // namespace cistern

#endif  // CISTERN_BASE_CAUSE_H_
