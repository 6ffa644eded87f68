#ifndef CISTERN_REDIS_PROTOCOL_SPREAD_H_
#define CISTERN_REDIS_PROTOCOL_SPREAD_H_

#include <cstdint>

namespace cistern::redis {

// Where a command that names no key goes in a cluster, and how several nodes' replies become one.
struct Spread {
  enum class Reach : std::uint8_t {
    kAnyPrimary,
    kFirstPrimary,       // The owner of slot 0, and no other while that is down.
    kSlotOwner,          // The owner of `slot`.
    kEachPrimaryInTurn,  // SCAN: the owner of `slot`, until its cursor leads to the next primary.
    kEveryPrimary,
    kEveryNode,
  };

  enum class Merge : std::uint8_t {
    kConcatenate,   // Of arrays. Of other replies, the first.
    kAllSucceeded,  // The first reply.
    kOneSucceeded,
    kAnyAtRandom,  // Of the replies that are not nil.
    kSum,          // From here on, of integers, or of arrays of them place by place.
    kMin,
    kMax,
    kLogicalAnd,
    kLogicalOr,
  };

  bool fans_out() const { return reach >= Reach::kEveryPrimary; }

  Reach reach = Reach::kAnyPrimary;
  Merge merge = Merge::kConcatenate;
  std::uint16_t slot = 0;
  std::uint16_t layout = 0;  // For SCAN; see ScanPosition.
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_PROTOCOL_SPREAD_H_
