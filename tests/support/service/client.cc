#include "tests/support/service/client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/support/channel_arguments.h>

#include "absl/base/internal/sysinfo.h"
#include "tests/support/temp_dir.h"

namespace cistern::test {
namespace {

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address,
                                           const ClientOptions& options) {
  // Abseil first asks for this when two threads wait for one mutex, and leaves ENOENT in errno.
  // gRPC 1.51 takes a lock between connect() and its look at errno, and would fail that connection.
  absl::base_internal::NominalCPUFrequency();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Or gRPC would share one connection among all clients.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, options.retries ? 1 : 0);
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, options.grows_window ? 1 : 0);
  if (options.ca_file.empty()) {
    return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
  }
  grpc::SslCredentialsOptions tls{.pem_root_certs = ReadFile(options.ca_file)};
  if (!options.identity.cert_file.empty()) {
    tls.pem_private_key = ReadFile(options.identity.key_file);
    tls.pem_cert_chain = ReadFile(options.identity.cert_file);
  }
  return grpc::CreateCustomChannel(address, grpc::SslCredentials(tls), arguments);
}

}  // namespace

Client::Client(const std::string& address, const std::string& admin_address, ClientOptions options)
    : options_(std::move(options)),
      channel_(OpenChannel(address, options_)),
      admin_channel_(OpenChannel(admin_address, options_)),
      cache_(v1::CacheService::NewStub(channel_)),
      admin_(v1::AdminService::NewStub(admin_channel_)) {}

Outcome<v1::GetResponse> Client::Get(const std::string& key, const std::string& cache) const {
  v1::GetRequest request;
  request.set_cache(cache);
  request.set_key(key);
  return Call(&CacheRpc::Get, std::move(request));
}

Outcome<v1::SetResponse> Client::Set(const std::string& key, const std::string& value,
                                     const std::string& cache) const {
  v1::SetRequest request;
  request.set_cache(cache);
  request.set_key(key);
  request.set_value(value);
  return Call(&CacheRpc::Set, std::move(request));
}

Outcome<v1::ExecuteResponse> Client::Execute(const std::vector<std::string>& args,
                                             const std::string& cache) const {
  v1::ExecuteRequest request;
  request.set_cache(cache);
  request.mutable_args()->Add(args.begin(), args.end());
  return Call(&CacheRpc::Execute, std::move(request));
}

std::unique_ptr<grpc::ClientContext> Client::NewContext(const std::string& token,
                                                        const CallOptions& options) {
  auto context = std::make_unique<grpc::ClientContext>();
  context->set_deadline(std::chrono::system_clock::now() + options.deadline);
  if (!token.empty()) context->AddMetadata("authorization", "Bearer " + token);
  for (const auto& [name, value] : options.metadata) context->AddMetadata(name, value);
  return context;
}

}  // namespace cistern::test
