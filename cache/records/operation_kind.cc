#include "cache/records/operation_kind.h"

#include <stdexcept>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::cache {
namespace {

const google::protobuf::ServiceDescriptor& CacheServiceDescriptor() {
  static const auto* service =
      v1::Operation::descriptor()->file()->FindServiceByName("CacheService");
  return *service;
}

std::string SnakeCase(std::string_view camel_case) {
  std::string snake_case;
  for (const char letter : camel_case) {
    if (absl::ascii_isupper(letter) && !snake_case.empty()) snake_case += '_';
    snake_case += absl::ascii_tolower(letter);
  }
  return snake_case;
}

}  // namespace

OperationKind OperationKind::Named(std::string_view rpc) {
  const auto* method = CacheServiceDescriptor().FindMethodByName(std::string(rpc));
  if (method == nullptr) throw std::logic_error("CacheService has no RPC " + std::string(rpc));
  return OperationKind(method->index());
}

OperationKind OperationKind::Batch() {
  static const OperationKind kBatch = Named("Batch");
  return kBatch;
}

std::size_t OperationKind::Count() { return CacheServiceDescriptor().method_count(); }

const google::protobuf::MethodDescriptor& OperationKind::method() const {
  return *CacheServiceDescriptor().method(static_cast<int>(index_));
}

std::string_view OperationKind::label() const {
  static const std::vector<std::string> kLabels = [] {
    std::vector<std::string> labels(Count());
    for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = SnakeCase(OperationKind(i).rpc());
    return labels;
  }();
  return kLabels[index_];
}

}  // namespace cistern::cache
