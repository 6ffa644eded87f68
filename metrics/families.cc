#include "metrics/families.h"

#include <cstdint>

namespace cistern::metrics {

Labels With(Labels labels, std::string name, std::string_view value) {
  labels.reserve(labels.size() + 1);
  labels.push_back({std::move(name), std::string(value)});
  return labels;
}

void Families::Histogram(std::string_view name, std::string_view help, Labels labels,
                         HistogramSnapshot snapshot) {
  if (starts_at_zero_(name, labels)) snapshot = HistogramSnapshot::Empty(snapshot.bounds);
  auto& histogram = Add(name, help, prometheus::MetricType::Histogram, std::move(labels)).histogram;
  histogram.sample_count = snapshot.count;
  histogram.sample_sum = snapshot.sum;
  // The serializer adds the bucket +Inf.
  histogram.bucket.reserve(snapshot.bounds.size());
  std::uint64_t cumulative = 0;
  for (std::size_t i = 0; i < snapshot.bounds.size(); ++i) {
    cumulative += snapshot.counts[i];
    histogram.bucket.push_back({cumulative, snapshot.bounds[i]});
  }
}

prometheus::ClientMetric& Families::Add(std::string_view name, std::string_view help,
                                        prometheus::MetricType type, Labels labels) {
  const auto [entry, is_new] = index_by_name_.try_emplace(name, families_.size());
  if (is_new) families_.push_back({std::string(name), std::string(help), type});
  prometheus::ClientMetric& series = families_[entry->second].metric.emplace_back();
  series.label = std::move(labels);
  return series;
}

}  // namespace cistern::metrics
