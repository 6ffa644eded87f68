#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cistern/client/client.h"
#include "clients/cpp/src/errors.h"
#include "clients/cpp/src/session.h"

namespace cistern::client {
namespace {

// An exception's text may hold what other callers must not see.
std::string TypeOfCurrentException() {
  const char* const mangled = abi::__cxa_current_exception_type()->name();
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free);
  return name != nullptr ? name.get() : mangled;
}

absl::Status LoadFailed(const std::string& kind) {
  return internal::Failure("LOAD_FAILED", "another caller's load failed: " + kind);
}

// One caller's GetOrLoad. Its requests count as reads, which may be repeated: a claim is used once,
// and one whose answer is lost only expires.
class Load {
 public:
  Load(internal::Session& session, std::string_view key, Client::Loader loader,
       const LoadOptions& options)
      : session_(session), key_(key), loader_(std::move(loader)), options_(options) {}

  absl::StatusOr<Value> Get() {
    const std::string full_key = session_.Key(key_);
    const auto [flight, leads] = session_.flights.Join(full_key, options_.fail_if_unreachable);
    if (!leads) {
      const bool landed =
          flight->outcome.wait_for(settings().load_timeout) == std::future_status::ready;
      return landed ? flight->outcome.get()
                    : internal::Failure("TIMEOUT", "another caller's load outlasted load_timeout");
    }
    const absl::Cleanup land = [&, &own = *flight] {
      session_.flights.Land(full_key, own, std::move(shared_));
    };
    absl::StatusOr<v1::GetOrClaimResponse> got = Ask();
    if (!got.ok()) return shared_ = got.status();
    if (!got->has_value()) return Run(got->claim());
    if (!got->refresh_claim().empty()) Refresh(got->refresh_claim());
    return shared_ = Value(std::move(*got->mutable_value()));
  }

 private:
  const internal::Settings& settings() const { return session_.settings; }

  // Gives neither value nor claim if the cache is unreachable.
  absl::StatusOr<v1::GetOrClaimResponse> Ask() {
    using Got = v1::GetOrClaimResponse;
    internal::Draft draft(session_);
    v1::GetOrClaimRequest& fields = draft.OnKey(key_, &v1::Operation::mutable_get_or_claim);
    *fields.mutable_claim_ttl() = internal::ToWire(settings().claim_ttl);
    if (options_.refresh_before)
      *fields.mutable_refresh_before() = internal::ToWire(*options_.refresh_before);
    const v1::GetOrClaimRequest request = fields;
    const absl::Status outage = session_.dispatcher.Outage();
    absl::StatusOr<Got> got =
        !outage.ok() ? outage
                     : draft
                           .Make<Got>(internal::kReads,
                                      [](internal::Answer& answer) {
                                        return std::move(*answer.result->mutable_get_or_claim());
                                      })
                           .Wait();
    const bool silent = internal::HasReason(got.status(), {"TIMEOUT", "OUTCOME_UNKNOWN"});
    if (got.ok() && got->busy()) {
      internal::Draft wait(session_);
      wait.call().extra_time = settings().load_timeout;
      got = wait.MakeAlone<Got>("GetOrClaim", request, internal::kReads,
                                [](internal::Answer& answer) { return answer.As<Got>(); })
                .Within(settings().load_timeout)
                .Wait();
    }
    const bool unreachable =
        silent || internal::HasReason(got.status(), {"CISTERN_UNREACHABLE", "REDIS_UNREACHABLE",
                                                     "REDIS_NOT_READY", "SHUTTING_DOWN"});
    if (!unreachable || options_.fail_if_unreachable) return got;
    settings().on_error(got.status());
    return Got();
  }

  absl::StatusOr<Value> Run(const std::string& claim) {
    absl::StatusOr<Value> value;
    try {
      std::future<void> keeper;
      std::promise<void> over;  // Its destructor stops the keeper.
      if (!claim.empty())
        keeper = std::async(std::launch::async, &Load::Keep, this, claim, over.get_future());
      value = loader_();
    } catch (...) {
      ReportFailure(claim, TypeOfCurrentException());
      throw;
    }
    if (!value.ok()) {
      ReportFailure(claim, absl::StatusCodeToString(value.status().code()));
      return value;
    }
    v1::FillRequest fill;
    if (*value) fill.set_value(**value);
    if (*value && options_.ttl) *fill.mutable_ttl() = internal::ToWire(*options_.ttl);
    if (!Fill(claim, fill) && *value) Fill(claim, {});
    return shared_ = value;
  }

  void ReportFailure(const std::string& claim, const std::string& kind) {
    shared_ = LoadFailed(kind);
    v1::FillRequest fill;
    fill.set_failure(kind);
    Fill(claim, fill);
  }

  void Keep(const std::string& claim, std::future<void> over) {
    const internal::TimePoint start = internal::Clock::now();
    while (over.wait_for(settings().claim_ttl / 3) != std::future_status::ready) {
      const Duration left = std::min(settings().claim_ttl,
                                     settings().load_timeout - (internal::Clock::now() - start));
      if (left <= Duration::zero()) return;
      internal::Draft draft(session_);
      v1::ExtendClaimRequest& request = draft.OnKey(key_, &v1::Operation::mutable_extend_claim);
      request.set_claim(claim);
      *request.mutable_claim_ttl() = internal::ToWire(left);
      // After a failure, the next turn tries again.
      draft.Make<bool>(internal::kReads, [](internal::Answer&) { return true; })
          .Then([](const auto&) {});
    }
  }

  // With no fields, gives the claim up.
  bool Fill(const std::string& claim, const v1::FillRequest& fields) {
    if (claim.empty()) return true;
    internal::Draft draft(session_);
    v1::FillRequest& request = draft.OnKey(key_, &v1::Operation::mutable_fill);
    request.MergeFrom(fields);
    request.set_claim(claim);
    const absl::Status status =
        draft.Make<bool>(internal::kReads, [](internal::Answer&) { return true; }).Wait().status();
    if (!status.ok()) settings().on_error(status);
    return status.ok();
  }

  void Refresh(const std::string& claim) {
    const bool started = session_.flights.TryInBackground([load = *this, claim]() mutable {
      try {
        if (const auto value = load.Run(claim); !value.ok())
          load.settings().on_error(value.status());
      } catch (...) {
        load.settings().on_error(load.shared_.status());
      }
    });
    if (!started) Fill(claim, {});
  }

  internal::Session& session_;
  const std::string key_;
  const Client::Loader loader_;
  const LoadOptions options_;
  absl::StatusOr<Value> shared_;  // What those who join this caller get.
};

}  // namespace

absl::StatusOr<Value> Client::GetOrLoad(std::string_view key, Loader loader,
                                        const LoadOptions& options) {
  if (options.refresh_before && !(options.ttl && *options.refresh_before < *options.ttl)) {
    return internal::Failure("INVALID_REQUEST", "refresh_before needs a ttl, and must be below it");
  }
  if (session_->dispatcher.loop().IsCurrent())
    return internal::Failure("INVALID_REQUEST", "a callback must not wait for a load");
  return Load(*session_, key, std::move(loader), options).Get();
}

}  // namespace cistern::client
