#ifndef CISTERN_TESTS_SUPPORT_SERVICE_MULTIPLEX_CLIENT_H_
#define CISTERN_TESTS_SUPPORT_SERVICE_MULTIPLEX_CLIENT_H_

#include <cstdint>
#include <map>
#include <optional>

#include "tests/support/service/client.h"

namespace cistern::test {

// One Multiplex stream, which files each result under its operation's number, and fails the test if
// a number comes twice or was never sent. For one thread at a time.
class MultiplexClient {
 public:
  explicit MultiplexClient(const Client& client, const CallOptions& options = {})
      : stream_(client.Open(&CacheRpc::Multiplex, options)) {}

  // Returns the number of the request's first operation.
  std::uint64_t Send(const Proto<v1::MultiplexRequest>& request);
  // Reads until that operation has its result; nothing if the stream ends first.
  std::optional<v1::Result> TryAwait(std::uint64_t index);
  // As TryAwait(), but an end fails the test.
  v1::Result Await(std::uint64_t index);
  v1::Result Ask(const Proto<v1::MultiplexRequest>& request) { return Await(Send(request)); }
  // Reads one response, and files its results.
  Outcome<v1::MultiplexResponse> Read();

  bool IsAnswered(std::uint64_t index) const { return results_.contains(index); }
  TwoWayStream<v1::MultiplexRequest, v1::MultiplexResponse>& stream() { return stream_; }

 private:
  TwoWayStream<v1::MultiplexRequest, v1::MultiplexResponse> stream_;
  std::uint64_t sent_ = 0;
  std::map<std::uint64_t, v1::Result> results_;
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_SERVICE_MULTIPLEX_CLIENT_H_
