#ifndef CISTERN_TESTS_SUPPORT_SERVICE_SCRAPE_H_
#define CISTERN_TESTS_SUPPORT_SERVICE_SCRAPE_H_

#include <map>
#include <string>
#include <vector>

namespace cistern::test {

using Labels = std::map<std::string, std::string>;

// One reading of /metrics. A look-up selects the series that have at least the given labels.
class Scrape {
 public:
  struct Sample {
    std::string name;
    Labels labels;
    double value = 0;
  };

  // `text` is in Prometheus's text format.
  explicit Scrape(std::string text);

  std::vector<Sample> Find(const std::string& name, const Labels& labels = {}) const;
  bool Has(const std::string& name, const Labels& labels = {}) const;
  // NaN if no series is selected, so that a missing one never passes for zero.
  double Sum(const std::string& name, const Labels& labels = {}) const;

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::vector<Sample> samples_;
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_SERVICE_SCRAPE_H_
