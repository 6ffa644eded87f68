#ifndef CISTERN_SERVICE_RPC_CALLERS_OPEN_CALLS_H_
#define CISTERN_SERVICE_RPC_CALLERS_OPEN_CALLS_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "base/ledger.h"

namespace cistern::service::rpc {

// Charges what an open call holds whatever its requests are: a stream itself, and the headers of
// any call where they are unusually large. Thread-safe. It must outlive its charges.
//
// The first few calls of a connection may draw on a reserve outside the budget. So a flood on a few
// other connections does not keep them out, and neither does a budget too small for any stream.
class OpenCalls {
 public:
  static constexpr std::size_t kReserveBytes = std::size_t{16} << 20;
  static constexpr std::size_t kCallsWithReserve = 16;

  struct Opening {
    bool is_stream = false;
    std::size_t header_count = 0;
    std::size_t header_bytes = 0;         // Names and values.
    std::size_t calls_on_connection = 0;  // This one too.
  };

  // `budget` outlives this object.
  explicit OpenCalls(Account& budget) : account_(budget.Part("open calls")) {}

  void SetLimit(std::size_t bytes) { account_.SetLimit(bytes); }
  // OVERLOADED if there is no room. A unary call with ordinary headers is charged nothing.
  absl::StatusOr<Charge> Open(const Opening& call);

  std::size_t used() const { return account_.used() + reserve_.used(); }
  std::size_t limit() const { return account_.limit(); }

 private:
  Account& account_;
  Account reserve_{kReserveBytes};
};

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_CALLERS_OPEN_CALLS_H_
