#include <algorithm>
#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/errors.h"
#include "cache/calls/batch.h"
#include "cache/calls/results.h"
#include "service/calls/streams/cache_stream.h"
#include "service/calls/streams/streams.h"

namespace cistern::service {
namespace {

// How far a stream reads ahead, and about how much one round's responses should come to.
constexpr std::size_t kMaxWaitingBatches = 32;
constexpr std::size_t kMaxWaitingBytes = std::size_t{4} << 20;
// Enough to share a write. Many more would no longer fit in the processor's cache.
constexpr std::size_t kGatheredBatches = 4;
// A request that was on its way when the budget filled is kept if it is no larger than this.
constexpr std::size_t kMaxBytesOverBudget = std::size_t{256} << 10;

google::protobuf::ArenaOptions BatchArenaOptions() {
  google::protobuf::ArenaOptions options;
  options.start_block_size = 4096;
  options.max_block_size = 32768;
  return options;
}

// One message of the stream. BatchStreamRequest and its response have the wire form of Batch's.
struct Batch {
  google::protobuf::Arena arena{BatchArenaOptions()};
  cache::SkimmedBatch request{arena};
  cache::EncodedResponse response;
  std::size_t weight = 0;
  std::shared_ptr<CallContext> context;
  cache::GrantPtr grant;  // Null if the batch was refused; then these two say how.
  absl::Status refusal;
  std::size_t refused_operations = 0;
};

// Runs the waiting batches as one round, sends the responses, and only then starts the next round.
// So a caller that does not read holds one round's responses, and what was read ahead.
class BatchStream final : public CacheStream {
 public:
  using CacheStream::CacheStream;

  void OnRequest(const rpc::Payload& payload) override {
    if (end_) return;
    std::unique_ptr<Batch> batch = Accept(payload);
    if (batch->refusal.code() == absl::StatusCode::kUnauthenticated) return End(batch->refusal);
    waiting_bytes_ += batch->weight;
    waiting_.push_back(std::move(batch));
    Advance();
  }

  void OnSent() override {
    busy_ = false;
    Advance();
  }
  void OnWake() override {
    awaiting_turn_ = false;
    Advance();
  }
  void OnEndOfRequests() override { End(absl::OkStatus()); }
  void OnDrain() override { End(rpc::ShuttingDown()); }
  // Batches still wait only if the caller has left.
  void OnEnd() override {
    CacheStream::OnEnd();
    for (const auto& batch : waiting_) {
      if (batch->grant) cache::CountAbandoned(*batch->grant, batch->request, stream().departure());
    }
  }

 private:
  using Round = std::vector<std::unique_ptr<Batch>>;

  std::unique_ptr<Batch> Accept(const rpc::Payload& payload) {
    auto batch = std::make_unique<Batch>();
    const auto grant = backend().Accept(stream(), payload, batch->request);
    if (!grant.ok()) return Refused(payload, grant.status());
    batch->grant = *grant;
    batch->weight = Weigh(payload, batch->arena);
    batch->context = stream().NewContext();
    batch->context->caller.client = batch->grant->client;
    const absl::Status admitted = batch->grant->Admit(*batch->context, batch->weight);
    if (admitted.ok() || ReasonOf(admitted) == Reason::kOverloaded) {
      last_grant_ = batch->grant;
      if (admitted.ok() || batch->weight <= kMaxBytesOverBudget) return batch;
    }
    batch->grant->counters->Count(cache::OperationKind::kBatch, cache::Outcome(admitted));
    return Refused(payload, admitted);
  }

  // Holds nothing of the request but how many results it needs: one, if it cannot be read.
  std::unique_ptr<Batch> Refused(const rpc::Payload& payload, const absl::Status& why) const {
    auto batch = std::make_unique<Batch>();
    batch->refusal = why;
    const auto limit = backend().directory.Get()->limits().max_batch_operations;
    batch->refused_operations = std::max<std::size_t>(
        std::min<std::size_t>(payload.Survey(*v1::BatchRequest::descriptor()).second_fields, limit),
        1);
    return batch;
  }

  void End(const absl::Status& status) {
    if (!end_) end_ = status;
    Advance();
  }

  void Advance() {
    if (!busy_ && !waiting_.empty() && !Gather()) StartRound();
    if (end_ && !busy_) return stream().Finish(*end_);
    ReadAhead();
  }

  // False if no request is wanted now.
  bool ReadAhead() {
    if (end_ || waiting_.size() >= kMaxWaitingBatches || waiting_bytes_ >= kMaxWaitingBytes ||
        (last_grant_ && MustWaitForRoom(*last_grant_))) {
      return false;
    }
    stream().Read();
    return true;
  }

  // Whether to put the round off for a turn. A request that gRPC already holds comes before the
  // wake-up, so it joins the round, and the responses share a write. No other is waited for.
  bool Gather() {
    if (waiting_.size() >= kGatheredBatches || !ReadAhead()) return false;
    if (awaiting_turn_) return true;
    if (std::exchange(gathered_, waiting_.size()) == waiting_.size()) return false;
    awaiting_turn_ = true;
    stream().WakeAfter(Duration::zero());
    return true;
  }

  void StartRound() {
    busy_ = true;
    gathered_ = 0;
    const cache::GrantPtr grant = waiting_.front()->grant;
    if (!grant) return SendRefusal(*TakeFirst());

    Round round;
    std::vector<cache::StreamMessage> messages;
    while (!waiting_.empty() && waiting_.front()->grant == grant && round.size() < round_size_) {
      Batch& batch = *round.emplace_back(TakeFirst());
      messages.push_back({&batch.request, &batch.response});
    }
    const auto context = round.front()->context;
    messages_ = std::move(messages);
    cache::RunRound(
        grant, context, messages_,
        BeginStep(grant, context, [this, round = std::move(round)](absl::Status) mutable {
          Send(std::move(round));
        }));
  }

  std::unique_ptr<Batch> TakeFirst() {
    std::unique_ptr<Batch> batch = std::move(waiting_.front());
    waiting_.pop_front();
    waiting_bytes_ -= batch->weight;
    return batch;
  }

  void SendRefusal(const Batch& batch) {
    stream().Write(cache::FailWhole(batch.refused_operations, batch.refusal,
                                    backend().directory.Get()->limits().max_message_size));
  }

  // On any thread. Nothing else touches `round_size_` until OnSent().
  void Send(Round round) {
    // The first batch's context has reserved the replies of all, so it goes with the last response.
    std::swap(round.front()->context, round.back()->context);
    for (auto& batch : round) {
      stream().Queue(batch->response.TakePieces(), std::move(batch->context));
      batch.reset();
    }
    const std::size_t bytes_each = stream().unsent_bytes() / round.size() + 1;
    round_size_ = std::max<std::size_t>(kMaxWaitingBytes / bytes_each, 1);
    stream().Flush();
  }

  std::deque<std::unique_ptr<Batch>> waiting_;
  std::size_t waiting_bytes_ = 0;
  cache::GrantPtr last_grant_;
  std::optional<absl::Status> end_;  // To finish with, once the waiting batches are answered.
  bool busy_ = false;                // A round is running, or its responses are unsent.
  std::vector<cache::StreamMessage> messages_;  // Of that round.
  std::size_t round_size_ = 1;
  std::size_t gathered_ = 0;  // How many were waiting a turn ago.
  bool awaiting_turn_ = false;
};

}  // namespace

rpc::StreamFactory BatchStreams(Backend& backend) { return rpc::StreamsOf<BatchStream>(backend); }

}  // namespace cistern::service
