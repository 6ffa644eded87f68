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

// A request with `operations` as its field 2, in which a plain Get, one that sets nothing but its
// key, is only that key. Protobuf would make three objects of it, and so cost more than the near
// cache's whole answer. For one thread at a time.
class SkimmedOperations {
 public:
  // Keeps the plain Gets of a request, and returns its other bytes, well-formed or not, to be
  // parsed into rest(). Optional, and at most once. REQUIRES: `wire` is under 4 GiB.
  std::string Skim(std::string_view wire);
  google::protobuf::Message& rest() { return rest_; }

  std::size_t size() const { return gets_.size() + others_.size(); }

  // Calls, for each operation in order, visit_get(key) if it is a plain Get that was skimmed, and
  // otherwise visit_other(operation). Keys and operations live as long as the batch.
  template <typename GetVisitor, typename OtherVisitor>
  void ForEach(GetVisitor visit_get, OtherVisitor visit_other) const {
    int others = 0;
    const auto visit_others_up_to = [&](int end) {
      for (; others < std::min(end, others_.size()); ++others) {
        visit_other(others_[others]);
      }
    };
    std::size_t key_begin = 0;
    for (const Get& get : gets_) {
      visit_others_up_to(get.others_before);
      visit_get(std::string_view(keys_.data() + key_begin, get.key_size));
      key_begin += get.key_size;
    }
    visit_others_up_to(others_.size());
  }

 protected:
  template <typename Request>
  explicit SkimmedOperations(Request* rest) : rest_(*rest), others_(rest->operations()) {
    static_assert(int{Request::kOperationsFieldNumber} == v1::BatchRequest::kOperationsFieldNumber);
  }

  google::protobuf::Message& rest_;

 private:
  struct Get {
    std::uint32_t key_size;
    int others_before;
  };

  const google::protobuf::RepeatedPtrField<v1::Operation>& others_;
  std::vector<Get> gets_;
  std::string keys_;  // End to end.
};

template <typename Request>
class Skimmed : public SkimmedOperations {
 public:
  // `arena` must outlive it.
  explicit Skimmed(google::protobuf::Arena& arena)
      : SkimmedOperations(Request::default_instance().New(&arena)) {}

  const Request& fields() const { return static_cast<const Request&>(rest_); }
};

using SkimmedBatch = Skimmed<v1::BatchRequest>;

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_WIRE_SKIMMED_BATCH_H_
