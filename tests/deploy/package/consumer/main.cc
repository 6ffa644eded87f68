// Usage: consumer ADDRESS KEY
// Prints the key's value, read through a client stub that it borrows from a pool.

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <chrono>
#include <iostream>
#include <memory>
#include <string>

#include "cistern/v1/cache.grpc.pb.h"
#include "pool/keyed_pool.h"

namespace {

namespace pool = cistern::pool;
using Stub = cistern::v1::CacheService::Stub;
using StubPtr = std::shared_ptr<Stub>;

class StubFactory : public pool::Factory<std::string, Stub> {
 public:
  void Make(const std::string& address, pool::ObjectId, MakeCallback done) override {
    done(std::make_shared<Stub>(grpc::CreateChannel(address, grpc::InsecureChannelCredentials())));
  }
  void Activate(const std::string&, const StubPtr&, pool::StepCallback done) override { done({}); }
  void Validate(const std::string&, const StubPtr&, pool::StepCallback done) override { done({}); }
  void Passivate(const std::string&, const StubPtr&, pool::StepCallback done) override { done({}); }
  void Destroy(const std::string&, StubPtr, pool::DestroyReason) override {}
  bool IsBroken(const Stub&) override { return false; }
};

// Every step above ends inline, so nothing waits for a timer.
class ClockWithoutTimer : public pool::Clock {
 public:
  cistern::TimePoint Now() const override { return std::chrono::steady_clock::now(); }
  void WakeAt(cistern::TimePoint) override {}
};

std::string Get(Stub& stub, const std::string& key) {
  grpc::ClientContext context;
  cistern::v1::GetRequest request;
  request.set_key(key);
  cistern::v1::GetResponse response;
  const grpc::Status status = stub.Get(&context, request, &response);
  return status.ok() ? response.value() : status.error_message();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  StubFactory factory;
  ClockWithoutTimer clock;
  pool::KeyedPool<std::string, Stub> stubs(&factory, &clock, {});
  stubs.AddKey(argv[1]);
  stubs.Borrow(argv[1], [&](absl::StatusOr<pool::Lease<Stub>> lease) {
    std::cout << Get(*lease.value(), argv[2]) << '\n';
  });
}
