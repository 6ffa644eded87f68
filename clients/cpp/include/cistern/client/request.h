#ifndef CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_REQUEST_H_
#define CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_REQUEST_H_

#include <memory>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cistern/client/options.h"

namespace cistern::client {

namespace internal {

struct Answer;
struct Call;
class Session;

// Takes the failure, or else the answer.
using Done = absl::AnyInvocable<void(const absl::Status&, Answer&)>;

// The part of a Request that does not depend on its result's type.
class Unsent {
 public:
  Unsent(Session& session, std::shared_ptr<Call> call)
      : session_(&session), call_(std::move(call)) {}

  void SetTimeout(Duration timeout);
  void Start(Done done);
  void Wait(Done done);
  std::shared_ptr<Call> Release(Done done);

 private:
  Session* session_;
  std::shared_ptr<Call> call_;
};

}  // namespace internal

// A call that is made by Wait() or Then(). Calls on one key run in the order made, awaited or not.
template <typename T>
class [[nodiscard]] Request {
 public:
  using Callback = absl::AnyInvocable<void(absl::StatusOr<T>)>;
  using Decode = absl::AnyInvocable<absl::StatusOr<T>(internal::Answer&)>;

  Request(internal::Unsent unsent, Decode decode)
      : unsent_(std::move(unsent)), decode_(std::move(decode)) {}

  // In place of the client's timeout.
  Request Within(Duration timeout) && {
    unsent_.SetTimeout(timeout);
    return std::move(*this);
  }

  // Fails if it is called from a callback.
  absl::StatusOr<T> Wait() && {
    absl::StatusOr<T> outcome;
    unsent_.Wait(Decoding([&outcome](absl::StatusOr<T> got) { outcome = std::move(got); }));
    return outcome;
  }

  // `done` runs once on the client's own thread, and must not block. If the client is full or
  // closed, it runs before this returns.
  void Then(Callback done) && { unsent_.Start(Decoding(std::move(done))); }

 private:
  friend class Batch;

  internal::Done Decoding(Callback done) {
    return [decode = std::move(decode_), done = std::move(done)](const absl::Status& status,
                                                                 internal::Answer& answer) mutable {
      done(status.ok() ? decode(answer) : absl::StatusOr<T>(status));
    };
  }

  internal::Unsent unsent_;
  Decode decode_;
};

// Operations for Client::Atomic. Their callbacks run just before the batch's own, unless it fails
// whole.
class Batch {
 public:
  template <typename T>
  void Add(Request<T> request, typename Request<T>::Callback done = [](const auto&) {}) {
    calls_.push_back(request.unsent_.Release(request.Decoding(std::move(done))));
  }

 private:
  friend class Client;

  std::vector<std::shared_ptr<internal::Call>> calls_;
};

}  // namespace cistern::client

#endif  // CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_REQUEST_H_
