#ifndef CISTERN_CACHE_CALLS_SLOT_SURVEY_H_
#define CISTERN_CACHE_CALLS_SLOT_SURVEY_H_

#include <memory>
#include <string>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "base/call_context.h"
#include "cache/cache.h"

namespace cistern::cache {

// Gives a text that says which server holds which keys. If two such texts are equal, no key has
// changed its server in between, so a scan of the primaries in that time has missed none.
//
// REDIS_NOT_READY while a slot is migrating, or the primaries are not those that Cistern knows.
// Where Redis denies CLUSTER NODES, the text is Cistern's own view, which shows only finished
// moves; where it denies INFO, the text does not show a restart. Calls `done` on any thread,
// perhaps inline.
void SurveySlots(const GrantPtr& grant, std::shared_ptr<CallContext> call,
                 absl::AnyInvocable<void(absl::StatusOr<std::string>)> done);

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CALLS_SLOT_SURVEY_H_
