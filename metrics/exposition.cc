#include "metrics/exposition.h"

#include <prometheus/collectable.h>
#include <prometheus/text_serializer.h>

#include <sstream>
#include <utility>
#include <vector>

#include "metrics/collectors/collectors.h"

namespace cistern::metrics {
namespace {

// Holds no figures of its own, so a series vanishes with its owner.
class SnapshotCollectable : public prometheus::Collectable {
 public:
  SnapshotCollectable(Collector collector, const Sources& sources)
      : collector_(collector), sources_(sources) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    Families families;
    collector_(sources_, families);
    return std::move(families).Take();
  }

 private:
  const Collector collector_;
  const Sources& sources_;
};

}  // namespace

std::string Expose(const Sources& sources) {
  std::ostringstream text;
  for (const Collector collector : kCollectors) {
    prometheus::TextSerializer().Serialize(text, SnapshotCollectable(collector, sources).Collect());
  }
  return std::move(text).str();
}

}  // namespace cistern::metrics
