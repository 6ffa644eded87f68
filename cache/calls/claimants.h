#ifndef CISTERN_CACHE_CALLS_CLAIMANTS_H_
#define CISTERN_CACHE_CALLS_CLAIMANTS_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cache/operations/row.h"
#include "cache/value.h"

namespace cistern::cache {

// The GetOrClaim operations of one batch. Each begins as a read of its key, which is all that a hit
// needs. Settle() then asks for the claims of those that missed, or are due for a refresh.
// For one thread at a time.
class Claimants {
 public:
  using Place = std::uint32_t;

  // Both must outlive it.
  Claimants(const Grant& grant, redis::CommandBatch& batch) : grant_(grant), batch_(batch) {}

  // Checks a request, and prepares `read` for the KeyReader. Only a unary call waits for another
  // caller's load. The arguments must outlive this object's use.
  absl::StatusOr<Place> Add(const v1::GetOrClaimRequest& request, Venue venue, KeyRead& read);
  // In place of the read, where a later operation of the batch writes the key: adds the command
  // that gives the value or the claim at this point.
  void ClaimInTurn(Place place) { TryClaim(claimants_[place], batch_); }

  bool empty() const { return claimants_.empty(); }

  // Call it once, when the batch has run. Calls `done` on any thread, perhaps inline.
  void Settle(redis::Task done);

  // Takes the read's value, and gives the response to `write` unless the operation failed.
  // REQUIRES: it is settled, and its read has no failure.
  absl::Status Respond(Place place, OperationRow::ResponseWriter write);

 private:
  struct Claimant {
    KeyRead* read;
    redis::Allowance* allowance;
    bool waits;
    std::int64_t claim_milliseconds;
    std::int64_t refresh_milliseconds;  // 0 for no refresh.

    std::optional<std::uint32_t> command;  // While it has a try for the claim in a batch.
    std::string token;
    absl::Status failure;
    v1::GetOrClaimResponse response;  // But for a value that is in `read`.
  };

  void TryClaim(Claimant& claimant, redis::CommandBatch& batch) const;
  void TakeAnswer(Claimant& claimant, redis::CommandBatch& batch) const;
  void Wait(Claimant& claimant);
  void RefreshIfDue(Claimant& claimant, TimePoint now);
  void Arrive();

  const Grant& grant_;
  redis::CommandBatch& batch_;
  std::vector<Claimant> claimants_;
  std::atomic<int> awaited_ = 1;  // Settle() itself, and each thing that it has started.
  redis::Task done_;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CALLS_CLAIMANTS_H_
