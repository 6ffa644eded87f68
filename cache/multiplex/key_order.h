#ifndef CISTERN_CACHE_MULTIPLEX_KEY_ORDER_H_
#define CISTERN_CACHE_MULTIPLEX_KEY_ORDER_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"

namespace cistern::cache {

// Says when each operation of a stream may be sent, so that those on one key keep their order.
//
// Operations travel in rounds, and a round keeps the order of its own. So an operation may join a
// round unless it shares a key with one that waits, or with one in another round while either of
// the two writes. It has no clock or lock. For one thread at a time.
class KeyOrder {
 public:
  using RoundId = std::uint64_t;  // Never 0.

  // An operation. It must stay in place from Wait() or Join() until Leave() or End().
  struct Turn {
    absl::InlinedVector<std::uint64_t, 1> keys;  // Hashes, each once.
    bool writes = false;
    bool waiting = false;
    std::uint32_t unlisted_place = 0;  // KeyOrder's own: from 1, or 0 if its keys are listed.
  };

  // Whether a write of one of its keys is waiting or in a round.
  bool FollowsWrite(const Turn& turn) const;

  // Whether nothing waits before it.
  bool IsFirst(const Turn& turn) const;
  // Adds a new or waiting turn to `round`, which has not been sent, unless it must wait.
  [[nodiscard]] bool Join(Turn& turn, RoundId round);
  // For a new turn that could not join.
  void Wait(Turn& turn);
  // For a waiting turn that is not to be sent. REQUIRES: IsFirst(turn).
  void Leave(Turn& turn);
  // For a turn whose round is over.
  void End(const Turn& turn);

  // A waiting turn that may be able to join now; null if there is no other. It may repeat.
  Turn* NextToReview();

  bool empty() const { return keys_.empty() && unlisted_.empty(); }

 private:
  struct Key {
    std::uint32_t in_rounds = 0;
    std::uint32_t writes_in_rounds = 0;
    std::uint32_t waiting_writes = 0;
    RoundId round = 0;                          // 0 if they may be in several.
    std::unique_ptr<std::list<Turn*>> waiting;  // Null if none is.
  };

  struct Unlisted {
    Turn* turn;
    RoundId round;
  };

  static void Enter(const Turn& turn, RoundId round, Key& key) {
    key.round = key.in_rounds++ == 0 || key.round == round ? round : 0;
    key.writes_in_rounds += turn.writes ? 1 : 0;
  }
  void ListReads();
  void StopWaiting(const Turn& turn, std::uint64_t hash, Key& key);

  absl::flat_hash_map<std::uint64_t, Key> keys_;
  // Reads that joined while there was no write. Only a write needs to find them in `keys_`.
  std::vector<Unlisted> unlisted_;
  std::vector<std::uint64_t> to_review_;
  std::size_t writes_ = 0;  // Turns that wait or are in rounds.
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_MULTIPLEX_KEY_ORDER_H_
