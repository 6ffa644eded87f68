#include "service/rpc/engine/routes.h"

#include <google/protobuf/descriptor.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace cistern::service::rpc {
namespace {

Upload::Kind KindOf(const std::string& full_name) {
  const auto* method =
      google::protobuf::DescriptorPool::generated_pool()->FindMethodByName(full_name);
  if (method == nullptr) throw std::logic_error("no .proto file declares " + full_name);
  if (method->client_streaming()) return Upload::Kind::kManyRequests;
  return method->server_streaming() ? Upload::Kind::kOneRequest : Upload::Kind::kUnary;
}

std::string_view GrpcTypeLabel(Upload::Kind kind) {
  if (kind == Upload::Kind::kManyRequests) return "bidi_stream";
  return kind == Upload::Kind::kOneRequest ? "server_stream" : "unary";
}

}  // namespace

absl::Status Route::Screen(const Call& call) const {
  return service.gate ? service.gate(call) : absl::OkStatus();
}

Routes::Routes(rpc::Service service, metrics::RpcStats& stats) : service_(std::move(service)) {
  for (const rpc::Service::Method& method : service_.methods) {
    const int index = static_cast<int>(routes_.size());
    const Upload::Kind kind = KindOf(service_.name + "." + method.name);
    routes_.push_back({*this, service_, method, kind, index,
                       "/" + service_.name + "/" + method.name,
                       stats.For({service_.name, method.name, GrpcTypeLabel(kind)})});
    // All kinds are alike on the wire, and gRPC reads a stream's request only when it is asked to.
    AddMethod(new grpc::internal::RpcServiceMethod(
        routes_.back().path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING, nullptr));
    MarkMethodRaw(index);
  }
}

}  // namespace cistern::service::rpc
