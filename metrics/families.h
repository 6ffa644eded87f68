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

#include "absl/functional/function_ref.h"
#include "pool/histogram.h"

namespace cistern::metrics {

using Labels = std::vector<prometheus::ClientMetric::Label>;

// `labels`, and one more.
Labels With(Labels labels, std::string name, std::string_view value);

// Gathers series, in any order, into their families. `name` is static text.
class Families {
 public:
  // Whether to give a counter or a histogram as zero in this scrape.
  using StartsAtZero = absl::FunctionRef<bool(std::string_view name, const Labels& labels)>;

  // `starts_at_zero` outlives the object.
  explicit Families(StartsAtZero starts_at_zero) : starts_at_zero_(starts_at_zero) {}

  template <typename Number>
  void Gauge(std::string_view name, std::string_view help, Labels labels, Number value) {
    Add(name, help, prometheus::MetricType::Gauge, std::move(labels)).gauge.value =
        static_cast<double>(value);
  }

  template <typename Number>
  void Counter(std::string_view name, std::string_view help, Labels labels, Number value) {
    if (starts_at_zero_(name, labels)) value = 0;
    RelayedCounter(name, help, std::move(labels), value);
  }

  // For another server's counter, which did not start at zero when Cistern first read it.
  template <typename Number>
  void RelayedCounter(std::string_view name, std::string_view help, Labels labels, Number value) {
    Add(name, help, prometheus::MetricType::Counter, std::move(labels)).counter.value =
        static_cast<double>(value);
  }

  void Histogram(std::string_view name, std::string_view help, Labels labels,
                 HistogramSnapshot snapshot);

  std::vector<prometheus::MetricFamily> Take() && { return std::move(families_); }

 private:
  prometheus::ClientMetric& Add(std::string_view name, std::string_view help,
                                prometheus::MetricType type, Labels labels);

  StartsAtZero starts_at_zero_;
  std::vector<prometheus::MetricFamily> families_;
  std::map<std::string_view, std::size_t> index_by_name_;
};

}  // namespace cistern::metrics

#endif  // CISTERN_METRICS_FAMILIES_H_
