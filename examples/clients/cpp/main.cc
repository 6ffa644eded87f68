// Reads a key from Cistern, and stores a greeting there if it is missing.

#include <grpcpp/grpcpp.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>

#include "cistern/v1/cache.grpc.pb.h"

namespace {

constexpr std::chrono::seconds kTimeout(5);
constexpr int kMaxMessageSize = 16 << 20;  // Cistern's limits.max_message_size.

int Report(const grpc::Status& status, const grpc::ClientContext& context) {
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto reason = trailers.find("cistern-reason");
  std::cerr << (reason == trailers.end() ? grpc::string_ref("gRPC") : reason->second) << ": "
            << status.error_message() << '\n';
  return 1;
}

int ReadOrStore(cistern::v1::CacheService::Stub& cache, const std::string& key) {
  cistern::v1::GetRequest get;
  get.set_key(key);
  cistern::v1::GetResponse got;
  grpc::ClientContext get_context;  // A context serves one call.
  get_context.set_deadline(std::chrono::system_clock::now() + kTimeout);
  if (const grpc::Status status = cache.Get(&get_context, get, &got); !status.ok()) {
    return Report(status, get_context);
  }
  if (got.found()) {
    std::cout << "found " << got.value().size() << " bytes\n";
    return 0;
  }

  cistern::v1::SetRequest set;
  set.set_key(key);
  set.set_value("hello");
  set.mutable_ttl()->set_seconds(600);
  cistern::v1::SetResponse stored;
  grpc::ClientContext set_context;
  set_context.set_deadline(std::chrono::system_clock::now() + kTimeout);
  if (const grpc::Status status = cache.Set(&set_context, set, &stored); !status.ok()) {
    return Report(status, set_context);
  }
  std::cout << "stored\n";
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: cistern-example SERVICE_CONFIG TARGET KEY\n";
    return 2;
  }
  std::ostringstream service_config;
  if (!(service_config << std::ifstream(argv[1]).rdbuf())) {
    std::cerr << "cannot read " << argv[1] << '\n';
    return 1;
  }

  // Make one channel and share it between threads.
  grpc::ChannelArguments arguments;
  arguments.SetServiceConfigJSON(service_config.str());  // Round robin, and retries of reads.
  arguments.SetMaxReceiveMessageSize(kMaxMessageSize);
  const auto cache = cistern::v1::CacheService::NewStub(
      grpc::CreateCustomChannel(argv[2], grpc::InsecureChannelCredentials(), arguments));
  return ReadOrStore(*cache, argv[3]);
}
