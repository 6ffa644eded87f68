#ifndef CISTERN_METRICS_FAMILIES_H_
#define CISTERN_METRICS_FAMILIES_H_

#include <prometheus/client_metric.h>
#include <prometheus/metric_family.h>

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pool/histogram.h"

namespace cistern::metrics {

using Labels = std::vector<prometheus::ClientMetric::Label>;

// `labels`, and one more.
Labels With(Labels labels, std::string name, std::string_view value);

// Gathers series, in any order, into their families. `name` is static text.
class Families {
 public:
  template <typename Number>
  void Gauge(std::string_view name, std::string_view help, Labels labels, Number value) {
    Add(name, help, prometheus::MetricType::Gauge, std::move(labels)).gauge.value =
        static_cast<double>(value);
  }

  template <typename Number>
  void Counter(std::string_view name, std::string_view help, Labels labels, Number value) {
    Add(name, help, prometheus::MetricType::Counter, std::move(labels)).counter.value =
        static_cast<double>(value);
  }

  void Histogram(std::string_view name, std::string_view help, Labels labels,
                 const HistogramSnapshot& snapshot);

  std::vector<prometheus::MetricFamily> Take() && { return std::move(families_); }

 private:
  prometheus::ClientMetric& Add(std::string_view name, std::string_view help,
                                prometheus::MetricType type, Labels labels);

  std::vector<prometheus::MetricFamily> families_;
  std::map<std::string_view, std::size_t> index_by_name_;
};

}  // namespace cistern::metrics

#endif  // CISTERN_METRICS_FAMILIES_H_
