#include "cache/claims/drop_claim.h"

#include <spdlog/fmt/fmt.h>

#include "base/errors.h"
#include "cache/claims/claim_key.h"

namespace cistern::cache {

void AddClaimDrop(std::string_view key, redis::CommandBatch& batch) {
  // Filed under `key`, whose slot it shares, so that no retry puts it after the deletion.
  batch.Add(redis::Nature::kWrite, key, {"DEL", ClaimKeyOf(key)});
  batch.commands.back().prelude = true;
}

absl::Status OutcomeOfClaimDrop(const redis::Command& drop) {
  // A Redis user who may not touch claims cannot have made one.
  if (drop.status.ok() || RedisWordOf(drop.status) == "NOPERM") return absl::OkStatus();
  return MakeError(
      Reason::kOutcomeUnknown,
      fmt::format("the deletion ran, but a claim on the key may stand: {}", MessageOf(drop.status)),
      RedisWordOf(drop.status));
}

}  // namespace cistern::cache
