#ifndef CISTERN_CLIENTS_CPP_SRC_ERRORS_H_
#define CISTERN_CLIENTS_CPP_SRC_ERRORS_H_

#include <grpcpp/client_context.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "cistern/client/error.h"
#include "cistern/client/options.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::client::internal {

inline constexpr int kMostTries = 5;

// For a failure that the library finds itself.
absl::Status Failure(std::string_view reason, std::string_view message);
absl::Status Unanswered(std::string_view reason, std::string_view message, bool write_was_sent);
absl::Status Closed();
absl::Status StatusOf(const v1::Error& error);
absl::Status StatusOf(const v1::Result& result);
absl::Status StatusOfRedis(const std::string& text);
// An end with no failure counts as SHUTTING_DOWN.
absl::Status StatusOfRpc(const grpc::Status& end, const grpc::ClientContext& context,
                         const std::string& address, bool writes);

bool HasReason(const absl::Status& status, std::initializer_list<std::string_view> reasons);
// Whether the same call could succeed a moment later.
bool MayPass(const absl::Status& status);
// A new link reads the token again, and fails at once if that is no cure.
bool MayRetry(const absl::Status& status);
Duration PauseAfter(int tries, const absl::Status& status);

}  // namespace cistern::client::internal

#endif  // CISTERN_CLIENTS_CPP_SRC_ERRORS_H_
