#include "metrics/exposition.h"

#include <prometheus/text_serializer.h>

#include <sstream>
#include <utility>

#include "absl/hash/hash.h"
#include "metrics/collectors/collectors.h"

namespace cistern::metrics {
namespace {

NewSeries::Id IdOf(std::string_view name, const Labels& labels) {
  NewSeries::Id id = absl::HashOf(name);
  for (const auto& label : labels) id = absl::HashOf(id, label.value);
  return id;
}

// Keeps no figures, so a series vanishes with its owner.
std::string Render(const Sources& sources, Families::StartsAtZero starts_at_zero) {
  std::ostringstream text;
  for (const Collector collector : kCollectors) {
    Families families(starts_at_zero);
    collector(sources, families);
    prometheus::TextSerializer().Serialize(text, std::move(families).Take());
  }
  return std::move(text).str();
}

}  // namespace

std::string Expose(const Sources& sources) {
  return Render(sources, [](std::string_view, const Labels&) { return false; });
}

std::string Expose(const Sources& sources, const Scraper& scraper, NewSeries& new_series) {
  const TimePoint now = Now();
  std::string text = Render(sources, [&](std::string_view name, const Labels& labels) {
    return new_series.StartsAtZero(IdOf(name, labels), scraper, now);
  });
  new_series.EndScrape(now);
  return text;
}

}  // namespace cistern::metrics
