#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "bench/traces/trace.h"

namespace cistern::bench {
namespace {

std::discrete_distribution<std::uint32_t> Zipf(std::uint32_t keys, double skew) {
  std::vector<double> weights(keys);
  for (std::uint32_t rank = 0; rank < keys; ++rank) weights[rank] = std::pow(rank + 1, -skew);
  return {weights.begin(), weights.end()};
}

}  // namespace

std::vector<Trace> SyntheticTraces(std::uint32_t entries) {
  std::vector<Trace> traces;
  const auto add = [&](std::string name, auto key_at) {
    Trace& trace = traces.emplace_back(Trace{.name = std::move(name)});
    for (std::uint32_t i = 0; i < 300 * entries; ++i) trace.keys.push_back(key_at(i));
  };
  std::mt19937 random(1);
  const auto below = [&](std::uint32_t limit) {
    return std::uniform_int_distribution<std::uint32_t>(0, limit)(random);
  };

  add("zipf", [&, zipf = Zipf(50 * entries, 0.9)](std::uint32_t) mutable { return zipf(random); });
  add("loop", [&](std::uint32_t i) { return i % (entries + entries / 4 + 1); });
  // Popular keys, then a scan of three times the cache, in turn.
  add("scans", [&, zipf = Zipf(2 * entries, 0.7)](std::uint32_t i) mutable {
    return i / (3 * entries) % 2 == 0 ? zipf(random) : i;
  });
  // One read in three is of a new key. The others favour the newest, as a news feed's do.
  add("latest", [&, age = std::geometric_distribution<std::uint32_t>(3.0 / (entries + 3))](
                    std::uint32_t i) mutable { return i / 3 - (i % 3 == 0 ? 0 : age(random)); });
  // A working set that fits, replaced whole now and then.
  add("phases",
      [&](std::uint32_t i) { return i / (10 * entries) * entries + below(entries * 4 / 5); });
  // A working set that just fits, and drifts.
  add("drift", [&](std::uint32_t i) { return i / 10 + below(entries * 9 / 10); });
  // Each key is read twice and never again.
  add("twice", [&](std::uint32_t i) { return i / 2 + i % 2 * (entries * 2 / 5); });
  return traces;
}

}  // namespace cistern::bench
