#include "tests/support/service/multiplex_client.h"

#include <utility>

namespace cistern::test {

std::uint64_t MultiplexClient::Send(const Proto<v1::MultiplexRequest>& request) {
  stream_.Write(request);
  return std::exchange(sent_, sent_ + request.message.operations_size());
}

Outcome<v1::MultiplexResponse> MultiplexClient::Read() {
  Outcome<v1::MultiplexResponse> outcome = stream_.Read();
  const v1::MultiplexResponse& response = outcome.response;
  EXPECT_EQ(response.results_size(), response.indexes_size());
  for (int i = 0; i < response.results_size(); ++i) {
    const std::uint64_t index = response.indexes().at(i);
    EXPECT_LT(index, sent_);
    EXPECT_TRUE(results_.emplace(index, response.results(i)).second) << index << " came twice";
  }
  return outcome;
}

std::optional<v1::Result> MultiplexClient::TryAwait(std::uint64_t index) {
  while (!IsAnswered(index)) {
    if (!Read().ok()) return std::nullopt;
  }
  return results_.at(index);
}

v1::Result MultiplexClient::Await(std::uint64_t index) {
  std::optional<v1::Result> result = TryAwait(index);
  EXPECT_TRUE(result) << "operation " << index << " got no result: " << stream_.Finish();
  return std::move(result).value_or(v1::Result());
}

}  // namespace cistern::test
