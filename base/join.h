#ifndef CISTERN_BASE_JOIN_H_
#define CISTERN_BASE_JOIN_H_

#include <memory>
#include <utility>

#include "absl/functional/any_invocable.h"

namespace cistern {

// Gathers work that runs side by side: give each piece a copy of the pointer, and `done` gets the
// result when the last copy goes. Pieces that share part of the result must lock it themselves.
template <typename Result>
std::shared_ptr<Result> Join(Result initial, absl::AnyInvocable<void(Result)> done) {
  struct Gathering {
    ~Gathering() { done(std::move(result)); }

    Result result;
    absl::AnyInvocable<void(Result)> done;
  };
  const auto gathering = std::make_shared<Gathering>();
  gathering->result = std::move(initial);
  gathering->done = std::move(done);
  return {gathering, &gathering->result};
}

}  // namespace cistern

#endif  // CISTERN_BASE_JOIN_H_
