#include "bench/load/load.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <latch>
#include <mutex>
#include <thread>
#include <vector>

#include "bench/load/caller.h"
#include "bench/load/workload.h"
#include "cli/rpc/channel.h"
#include "cli/rpc/client.h"
#include "grpcpp/channel.h"

namespace cistern::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kPreloadBatch = 500;
constexpr int64_t kPreloadBatchBytes = 1 << 20;
// How soon a stop is noticed.
constexpr Duration kStopCheck = std::chrono::milliseconds(50);

void Preload(const LoadOptions& options, const Workload& workload, const std::atomic<bool>& stop) {
  const cli::Client client(options.endpoint, options.timeout);
  const int64_t batch =
      std::clamp<int64_t>(kPreloadBatchBytes / (options.value_size + 1), 1, kPreloadBatch);
  for (int index = 0; index < options.keys && !stop;) {
    v1::BatchRequest request;
    request.set_cache(options.cache);
    while (index < options.keys && request.operations_size() < batch) {
      workload.Build(OperationKind::kSet, index++, *request.add_operations());
    }
    const auto response = client.Call<v1::BatchResponse>(request);
    for (const v1::Result& result : response.results()) {
      if (result.has_error()) throw cli::CallError(result.error());
    }
  }
}

// Makes a first call, so that a wrong flag is one error and connecting is not timed.
std::unique_ptr<v1::CacheService::Stub> Connect(const LoadOptions& options) {
  auto stub = v1::CacheService::NewStub(cli::OpenChannel(options.endpoint));
  grpc::ClientContext context;
  cli::PrepareContext(options.endpoint, options.timeout, context);
  v1::GetRequest request;
  request.set_cache(options.cache);
  request.set_key(options.key_prefix + "connect");
  v1::GetResponse response;
  if (const grpc::Status status = stub->Get(&context, request, &response); !status.ok()) {
    throw cli::CallError(cli::InvestigateFailure(options.endpoint, context, status));
  }
  return stub;
}

void TakeAnswers(grpc::CompletionQueue& queue) {
  void* tag = nullptr;
  bool ok = false;
  while (queue.Next(&tag, &ok)) static_cast<Proceeder*>(tag)->Proceed(ok);
}

// Hands messages to callers: in a closed loop, each time that one is answered; at a fixed rate, on
// a timetable that slow answers do not move.
class Load {
 public:
  Load(const LoadOptions& options, Workload& workload, const std::atomic<bool>& stop)
      : options_(options), stop_(stop), queues_(options.threads), slots_(options.concurrency) {
    for (int i = 0; i < options.connections; ++i) {
      stubs_.push_back(Connect(options));
      shared_streams_.emplace_back(options, *stubs_.back(), queues_[i % queues_.size()]);
    }
    std::mt19937_64 seeds(options.seed);
    for (size_t i = 0; i < slots_.size(); ++i) {
      Slot& slot = slots_[i];
      slot.caller =
          Caller::Make({options, workload, *stubs_[i % stubs_.size()], queues_[i % queues_.size()],
                        shared_streams_[i % stubs_.size()], Workload::Random(seeds()),
                        [&](const Outcomes& outcomes) { OnAnswer(slot, outcomes); }});
      idle_.push_back(&slot);
    }
    for (auto& queue : queues_) threads_.emplace_back(TakeAnswers, std::ref(queue));
  }

  ~Load() {
    std::latch closed(std::ssize(slots_));
    for (Slot& slot : slots_) slot.caller->Close([&] { closed.count_down(); });
    closed.wait();
    for (grpc::CompletionQueue& queue : queues_) queue.Shutdown();
    threads_.clear();
  }

  // Returns when the last message is answered.
  void Run() {
    std::unique_lock lock(mutex_);
    start_ = Clock::now();
    if (options_.rate) {
      Pace(lock);
    } else {
      // In a closed loop a caller is idle again only when the run is over.
      while (!idle_.empty() && !Over(Clock::now())) SendFromIdle(lock, Clock::now());
    }
    caller_idle_.wait(lock, [&] { return idle_.size() == slots_.size(); });
  }

  LoadReport Snapshot() {
    const std::lock_guard lock(mutex_);
    report_.elapsed = Clock::now() - start_;
    return report_;
  }

 private:
  struct Slot {
    std::unique_ptr<Caller> caller;
    Clock::time_point due;
  };

  // The methods that take `lock`, and Over, require `mutex_`.
  bool Over(Clock::time_point now) const {
    return stop_ || sent_ == options_.count || now - start_ >= options_.duration;
  }

  // Returns with `lock` released.
  void Send(std::unique_lock<std::mutex>& lock, Slot& slot, Clock::time_point due) {
    const int64_t operations =
        std::min<int64_t>(options_.operations_per_message, options_.count - sent_);
    sent_ += operations;
    slot.due = due;
    lock.unlock();
    slot.caller->Send(static_cast<int>(operations));
  }

  void SendFromIdle(std::unique_lock<std::mutex>& lock, Clock::time_point due) {
    Slot& slot = *idle_.back();
    idle_.pop_back();
    Send(lock, slot, due);
    lock.lock();
  }

  void Pace(std::unique_lock<std::mutex>& lock) {
    const double rate = *options_.rate;
    for (auto now = Clock::now(); !Over(now); now = Clock::now()) {
      const std::chrono::duration<double> offset(static_cast<double>(sent_) / rate);
      const auto due = start_ + std::chrono::duration_cast<Duration>(offset);
      if (due > now) {
        caller_idle_.wait_until(lock, std::min(due, now + kStopCheck));
      } else if (idle_.empty()) {
        caller_idle_.wait_for(lock, kStopCheck);
      } else {
        SendFromIdle(lock, due);
      }
    }
    const double seconds = cli::ToSeconds(std::min(Clock::now() - start_, options_.duration));
    const auto came_due = std::min(options_.count, static_cast<int64_t>(seconds * rate));
    report_.unsent = std::max<int64_t>(0, came_due - sent_);
  }

  void OnAnswer(Slot& slot, const Outcomes& outcomes) {
    const Clock::time_point now = Clock::now();
    std::unique_lock lock(mutex_);
    report_.outcomes.Add(outcomes);
    report_.latency.Record(now - slot.due);
    ++report_.messages;
    if (!options_.rate && !Over(now)) return Send(lock, slot, now);
    idle_.push_back(&slot);
    caller_idle_.notify_one();
  }

  const LoadOptions& options_;
  const std::atomic<bool>& stop_;
  std::vector<std::unique_ptr<v1::CacheService::Stub>> stubs_;
  std::vector<grpc::CompletionQueue> queues_;
  std::deque<SharedStream> shared_streams_;
  std::vector<Slot> slots_;
  std::vector<std::jthread> threads_;

  std::mutex mutex_;
  std::condition_variable caller_idle_;
  Clock::time_point start_;
  std::vector<Slot*> idle_;
  int64_t sent_ = 0;
  LoadReport report_;
};

}  // namespace

LoadReport RunLoad(const LoadOptions& options, const std::atomic<bool>& stop,
                   const std::function<void(const LoadReport&)>& on_progress) {
  Workload workload(options);
  if (options.preload) Preload(options, workload, stop);
  Load load(options, workload, stop);
  std::future<void> run = std::async(std::launch::async, [&] { load.Run(); });
  while (run.wait_for(std::chrono::seconds(1)) == std::future_status::timeout) {
    on_progress(load.Snapshot());
  }
  run.get();
  return load.Snapshot();
}

}  // namespace cistern::bench
