#include "tests/support/service/scrape.h"

#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <iterator>
#include <limits>
#include <sstream>
#include <utility>

namespace cistern::test {
namespace {

// Reads `name{label="text",...} value`.
Scrape::Sample ParseSample(const std::string& line) {
  const std::size_t name_size = line.find_first_of("{ ");
  Scrape::Sample sample{.name = line.substr(0, name_size),
                        .value = std::stod(line.substr(line.rfind(' ')))};
  std::istringstream rest(line.substr(name_size));
  for (std::string label;
       (rest.peek() == '{' || rest.peek() == ',') && std::getline(rest.ignore(), label, '=');) {
    rest >> std::quoted(sample.labels[label]);
  }
  return sample;
}

}  // namespace

Scrape::Scrape(std::string text) : text_(std::move(text)) {
  std::istringstream lines(text_);
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty() && line.front() != '#') samples_.push_back(ParseSample(line));
  }
}

std::vector<Scrape::Sample> Scrape::Find(const std::string& name, const Labels& labels) const {
  std::vector<Sample> found;
  std::ranges::copy_if(samples_, std::back_inserter(found), [&](const Sample& sample) {
    return sample.name == name && std::ranges::includes(sample.labels, labels);
  });
  return found;
}

bool Scrape::Has(const std::string& name, const Labels& labels) const {
  return !Find(name, labels).empty();
}

double Scrape::Sum(const std::string& name, const Labels& labels) const {
  const std::vector<Sample> found = Find(name, labels);
  double sum = found.empty() ? std::numeric_limits<double>::quiet_NaN() : 0;
  for (const Sample& sample : found) sum += sample.value;
  return sum;
}

}  // namespace cistern::test
