#ifndef CISTERN_CLIENTS_CPP_SRC_KEY_ORDER_H_
#define CISTERN_CLIENTS_CPP_SRC_KEY_ORDER_H_

#include <cstdint>
#include <deque>
#include <list>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "clients/cpp/src/call.h"

namespace cistern::client::internal {

// Keeps the calls on one key in the order made, whichever way they travel.
//
// Cistern keeps the order within a route: one Multiplex stream, or one call of its own. So a call
// may join those in flight on its own route, and must otherwise wait for them, unless all only
// read. It has no lock or clock.
class KeyOrder {
 public:
  void Add(const CallPtr& call);
  bool MayStart(const Call& call, const void* route) const;
  // Whether to send it again would put it after a later call.
  bool IsOvertaken(const Call& call) const;
  void Start(const Call& call, const void* route);
  // These two are for a call in flight; the first if it is to be tried again.
  void PutBack(const CallPtr& call);
  void Land(const Call& call, bool may_have_run);
  // For a call that is waiting.
  void Remove(const CallPtr& call);

  std::deque<CallPtr> candidates;  // May be able to start. One may repeat.

 private:
  // The unfinished calls on one key.
  struct Line {
    std::list<CallPtr> waiting;
    int in_flight = 0;
    int writes_in_flight = 0;
    const void* route = nullptr;  // The one that all those in flight took, if there is one.
    std::uint64_t last_run = 0;   // The number of the latest call that may have run.
    std::uint64_t last_write = 0;
  };

  void Review(const std::string& key, const Line& line);

  absl::flat_hash_map<std::string, Line> lines_;
};

}  // namespace cistern::client::internal

#endif  // CISTERN_CLIENTS_CPP_SRC_KEY_ORDER_H_
