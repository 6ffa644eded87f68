#ifndef CISTERN_CACHE_WIRE_SKIMMED_BATCH_H_
#define CISTERN_CACHE_WIRE_SKIMMED_BATCH_H_

#include <google/protobuf/arena.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cistern/v1/cache.pb.h"

namespace cistern::cache {

// A BatchRequest in which a plain Get, one that sets nothing but its key, is only that key.
// Protobuf would make three objects of it, and so cost more than the near cache's whole answer.
// For one thread at a time.
class SkimmedBatch {
 public:
  // `arena` must outlive the batch.
  explicit SkimmedBatch(google::protobuf::Arena& arena)
      : rest_(*v1::BatchRequest::default_instance().New(&arena)) {}

  // Keeps the plain Gets of a request, and returns its other bytes, well-formed or not, to be
  // parsed into rest(). Optional, and at most once. REQUIRES: `wire` is under 4 GiB.
  std::string Skim(std::string_view wire);
  v1::BatchRequest& rest() { return rest_; }

  bool atomic() const { return rest_.atomic(); }
  std::size_t size() const { return gets_.size() + rest_.operations_size(); }

  // Calls, for each operation in order, visit_get(key) if it is a plain Get that was skimmed, and
  // otherwise visit_other(operation). Keys and operations live as long as the batch.
  template <typename GetVisitor, typename OtherVisitor>
  void ForEach(GetVisitor visit_get, OtherVisitor visit_other) const {
    int others = 0;
    const auto visit_others_up_to = [&](int end) {
      for (; others < std::min(end, rest_.operations_size()); ++others) {
        visit_other(rest_.operations(others));
      }
    };
    std::size_t key_begin = 0;
    for (const Get& get : gets_) {
      visit_others_up_to(get.others_before);
      visit_get(std::string_view(keys_.data() + key_begin, get.key_size));
      key_begin += get.key_size;
    }
    visit_others_up_to(rest_.operations_size());
  }

 private:
  struct Get {
    std::uint32_t key_size;
    int others_before;
  };

  v1::BatchRequest& rest_;
  std::vector<Get> gets_;
  std::string keys_;  // End to end.
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_WIRE_SKIMMED_BATCH_H_
