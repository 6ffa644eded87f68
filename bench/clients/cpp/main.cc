// The C++ contestants. bench/compare/rows/clients.py has the contract.

#include <grpcpp/create_channel.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <iostream>
#include <latch>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "cistern/client/client.h"
#include "cistern/v1/cache.grpc.pb.h"

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
// Makes one call, and then runs the callback with whether it succeeded.
using Starter = std::function<void(const std::string& key, bool writes, std::function<void(bool)>)>;

struct Plan {
  int callers = 0;
  int write_every = 0;
  Seconds span{};
};

// Each caller makes its next call from the callback of its last.
class Turn {
 public:
  Turn(const Plan& plan, Starter start)
      : plan_(plan), start_(std::move(start)), running_(plan.callers), times_(plan.callers) {}

  // `drive` returns once no call is under way.
  void Run(const char* name, const std::function<void(std::latch&)>& drive) {
    const std::clock_t cpu = std::clock();
    began_ = Clock::now();
    for (int caller = 0; caller < plan_.callers; ++caller) Call(caller, 1);
    drive(running_);
    const double seconds = Seconds(Clock::now() - began_).count();
    const double cpu_seconds = static_cast<double>(std::clock() - cpu) / CLOCKS_PER_SEC;
    std::vector<double> all;
    for (const auto& own : times_) all.insert(all.end(), own.begin(), own.end());
    std::ranges::sort(all);
    std::cout << "turn " << name << ' ' << all.size() << ' ' << seconds << ' ' << cpu_seconds << ' '
              << all[all.size() / 2] << ' ' << all[all.size() * 99 / 100] << '\n';
  }

 private:
  void Call(int caller, std::int64_t count) {
    const auto at = Clock::now();
    if (count > 1 && at - began_ > plan_.span) return running_.count_down();
    const std::string key = absl::StrCat(
        "key:", absl::Dec((std::int64_t{caller} * 157 + count * 7919) % 10'000, absl::kZeroPad12));
    start_(key, count % plan_.write_every == 0, [this, caller, count, at](bool succeeded) {
      if (!succeeded) std::abort();
      times_[caller].push_back(Seconds(Clock::now() - at).count());
      Call(caller, count + 1);
    });
  }

  const Plan plan_;
  const Starter start_;
  std::latch running_;
  std::vector<std::vector<double>> times_;
  Clock::time_point began_;
};

// Unary calls on a completion queue, which is the plain stub's quickest way.
class Stub {
 public:
  explicit Stub(const std::string& address)
      : stub_(cistern::v1::CacheService::NewStub(
            grpc::CreateChannel(address, grpc::InsecureChannelCredentials()))) {}

  template <typename Request, typename Response>
  void Start(std::unique_ptr<grpc::ClientAsyncResponseReader<Response>> (
                 cistern::v1::CacheService::Stub::*method)(grpc::ClientContext*, const Request&,
                                                           grpc::CompletionQueue*),
             const Request& request, std::function<void(bool)> done) {
    struct Rpc {
      grpc::ClientContext context;
      std::unique_ptr<grpc::ClientAsyncResponseReader<Response>> reader;
      Response response;
      grpc::Status status;
    };
    const auto rpc = std::make_shared<Rpc>();
    rpc->context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(2));
    rpc->reader = (*stub_.*method)(&rpc->context, request, &queue_);
    rpc->reader->Finish(&rpc->response, &rpc->status,
                        new std::function<void()>([rpc, done] { done(rpc->status.ok()); }));
  }

  void Drive(std::latch& running) {
    void* tag = nullptr;
    for (bool ok = false; !running.try_wait() && queue_.Next(&tag, &ok);) {
      (*std::unique_ptr<std::function<void()>>(static_cast<std::function<void()>*>(tag)))();
    }
  }

 private:
  grpc::CompletionQueue queue_;
  const std::unique_ptr<cistern::v1::CacheService::Stub> stub_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 7) return 2;
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);  // Debian turns it on.
  const Plan plan{std::stoi(argv[3]), std::stoi(argv[4]), Seconds(std::stod(argv[6]))};
  const std::string value(100, 'x');
  const auto library = cistern::client::Client::Make(argv[1]).value();
  Stub stub(argv[1]);
  const Starter by_library = [&](const std::string& key, bool writes, auto done) {
    const auto check = [done](const auto& outcome) { done(outcome.ok()); };
    writes ? library->Set(key, value).Then(check) : library->Get(key).Then(check);
  };
  const Starter by_stub = [&](const std::string& key, bool writes, auto done) {
    cistern::v1::GetRequest get;
    get.set_key(key);
    if (!writes) return stub.Start(&cistern::v1::CacheService::Stub::AsyncGet, get, done);
    cistern::v1::SetRequest set;
    set.set_key(key);
    set.set_value(value);
    stub.Start(&cistern::v1::CacheService::Stub::AsyncSet, set, done);
  };
  for (int round = 0; round < std::stoi(argv[5]); ++round) {
    Turn(plan, by_library).Run("library", [](std::latch& running) { running.wait(); });
    Turn(plan, by_stub).Run("stub", [&](std::latch& running) { stub.Drive(running); });
  }
}
