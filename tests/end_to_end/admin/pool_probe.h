#ifndef CISTERN_TESTS_END_TO_END_ADMIN_POOL_PROBE_H_
#define CISTERN_TESTS_END_TO_END_ADMIN_POOL_PROBE_H_

#include <cstdint>
#include <string>
#include <utility>

#include "tests/support/service/fixtures.h"

namespace cistern::test {

// The total of one lane's pools.
inline v1::Pool PoolOf(const Client& client, const std::string& lane) {
  return client.Call(&AdminRpc::ListPools, "lane: '" + lane + "'")->total();
}

// An exclusive connection, borrowed until this is destroyed.
struct Held {
  TwoWayStream<v1::BorrowRequest, v1::BorrowResponse> stream;
  std::uint64_t id = 0;
};

inline Held Hold(const Client& client, const std::string& request = "") {
  auto stream = client.Open(&CacheRpc::Borrow);
  const std::uint64_t id = stream.Ask(request)->connection_id();
  return {std::move(stream), id};
}

}  // namespace cistern::test

#endif  // CISTERN_TESTS_END_TO_END_ADMIN_POOL_PROBE_H_
