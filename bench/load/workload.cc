#include "bench/load/workload.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cli/text/proto_time.h"

namespace cistern::bench {
namespace {

// As in YCSB, so that results can be compared.
constexpr double kZipfExponent = 0.99;

}  // namespace

Workload::Workload(const LoadOptions& options)
    : options_(options), value_(options.value_size, 'x') {
  if (options.distribution != Distribution::kZipf) return;
  zipf_sums_.reserve(options.keys);
  double sum = 0;
  for (int rank = 1; rank <= options.keys; ++rank) {
    zipf_sums_.push_back(sum += std::pow(rank, -kZipfExponent));
  }
}

OperationKind Workload::NextKind(Random& random) const {
  const Mix& mix = options_.mix;
  int point = std::uniform_int_distribution(0, std::reduce(mix.begin(), mix.end()) - 1)(random);
  int kind = 0;
  while (point >= mix[kind]) point -= mix[kind++];
  return static_cast<OperationKind>(kind);
}

int Workload::NextKeyIndex(Random& random) {
  if (options_.distribution == Distribution::kSequential) {
    return static_cast<int>(next_in_sequence_++ % options_.keys);
  }
  if (options_.distribution == Distribution::kUniform) {
    return std::uniform_int_distribution(0, options_.keys - 1)(random);
  }
  const double point = std::uniform_real_distribution(0.0, zipf_sums_.back())(random);
  return static_cast<int>(std::ranges::lower_bound(zipf_sums_, point) - zipf_sums_.begin());
}

void Workload::Build(OperationKind kind, int index, v1::Operation& operation) const {
  switch (kind) {
    case OperationKind::kGet:
      operation.mutable_get()->set_key(Key(index));
      break;
    case OperationKind::kSet:
      operation.mutable_set()->set_key(Key(index));
      operation.mutable_set()->set_value(value_);
      *operation.mutable_set()->mutable_ttl() = cli::ToProto(options_.ttl);
      break;
    case OperationKind::kDelete:
      operation.mutable_delete_()->set_key(Key(index));
      break;
    case OperationKind::kIncrement:
      // Counters have keys of their own, since the values are not numbers.
      operation.mutable_increment()->set_key(Key(index) + ":count");
      *operation.mutable_increment()->mutable_ttl() = cli::ToProto(options_.ttl);
      break;
  }
}

std::string Workload::Key(int index) const { return options_.key_prefix + std::to_string(index); }

}  // namespace cistern::bench
