#include "bench/load/options.h"

#include <algorithm>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "cli/text/escape.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::bench {
namespace {

constexpr int kDefaultBatch = 16;
constexpr int kMaxWeight = 1'000'000;
constexpr int64_t kMaxPreloadBytes = int64_t{1} << 30;
constexpr int64_t kMaxBytesInFlight = int64_t{2} << 30;

void CheckTogether(const LoadOptions& options) {
  const auto require = [](bool condition, const char* message) {
    if (!condition) throw cli::UsageError(message);
  };
  require(options.mode != Mode::kUnary || options.operations_per_message == 1,
          "--batch needs --mode batch, stream, multiplex or get-many");
  require(options.mode != Mode::kGetMany || options.mix == Mix{options.mix[0]},
          "--mode get-many only reads: leave --mix out");
  require(std::max(options.connections, options.threads) <= options.concurrency,
          "--connections and --threads cannot be above --concurrency");
  require(!options.preload || options.keys * options.value_size <= kMaxPreloadBytes,
          "the keys would take over 1GiB in Redis: lower --keys, or give --no-preload");
  require(options.value_size * options.operations_per_message * options.concurrency <=
              kMaxBytesInFlight,
          "over 2GiB would be in flight: lower --concurrency, --batch or --value-size");
}

}  // namespace

std::vector<cli::Parameter> LoadParameters() {
  std::vector<cli::Parameter> parameters = cli::DataParameters();
  // Load goes only where the command line says, not where cisternctl was last pointed.
  for (cli::Parameter& parameter : parameters) parameter.variable.clear();
  parameters.insert(
      parameters.end(),
      {
          {"--mode", "unary, batch, stream, multiplex or get-many", "MODE", "unary"},
          {"--batch", "Operations in a message, in the other modes than unary; 16", "N"},
          {"--mix", "Weights of get, set, del and incr; get=9,set=1", "MIX"},
          {"--keys", "How many different keys", "N", "10000"},
          {"--distribution", "uniform, zipf or sequential", "NAME", "uniform"},
          {"--key-prefix", "What every key starts with", "TEXT", "cistern-bench:"},
          {"--value-size", "The size of the values written", "SIZE", "100"},
          {"--ttl", "How long written keys live", "DURATION", "1h"},
          {"--no-preload", "Do not write every key before the run"},
          {"--seed", "Seeds the choice of keys and operations", "N", "1"},
          {"--concurrency", "Messages in flight, at most; streams, with --mode stream", "N", "64"},
          {"--connections", "Connections to spread them over", "N", "1"},
          {"--threads", "Threads that take the answers", "N", "1"},
          {"--rate", "Operations a second; as many as possible if left out", "N"},
          {"--duration", "Stop after this long; 10s, or 10m with --count", "DURATION"},
          {"--count", "Stop after this many operations", "N"},
          {"--timeout", "The deadline of a call", "DURATION", "10s"},
          {"--json", "Print JSON"},
      });
  return parameters;
}

Mix ParseMix(const std::string& text) {
  constexpr std::array<std::string_view, 4> kNames = {"get", "set", "del", "incr"};
  Mix mix{};
  bool valid = true;
  for (const absl::string_view part : absl::StrSplit(text, ',')) {
    const size_t equals = part.find('=');
    const std::string name(absl::StripAsciiWhitespace(part.substr(0, equals)));
    const size_t kind = std::ranges::find(kNames, name) - kNames.begin();
    int weight = 1;
    valid =
        valid && kind < mix.size() && mix[kind] == 0 &&
        (equals == absl::string_view::npos || absl::SimpleAtoi(part.substr(equals + 1), &weight)) &&
        weight >= 0 && weight <= kMaxWeight;
    if (valid) mix[kind] = weight;
  }
  if (!valid || mix == Mix{}) {
    throw cli::UsageError(fmt::format(
        "--mix must weigh get, set, del or incr, as in get=9,set=1, not {}", cli::Quote(text)));
  }
  return mix;
}

LoadOptions ReadLoadOptions(const cli::Arguments& arguments) {
  const auto mode = static_cast<Mode>(
      *arguments.Choice("--mode", {"unary", "batch", "stream", "get-many", "multiplex"}));
  const char* const default_mix = mode == Mode::kGetMany ? "get" : "get=9,set=1";
  LoadOptions options = {
      .endpoint = cli::DataEndpoint(arguments),
      .cache = arguments.Text("--cache"),
      .mode = mode,
      .operations_per_message =
          arguments.Count("--batch", 100'000).value_or(mode == Mode::kUnary ? 1 : kDefaultBatch),
      .mix = ParseMix(arguments.Has("--mix") ? arguments.Text("--mix") : default_mix),
      .distribution = static_cast<Distribution>(
          *arguments.Choice("--distribution", {"uniform", "zipf", "sequential"})),
      .keys = *arguments.Count("--keys", 10'000'000),
      .key_prefix = arguments.Text("--key-prefix"),
      .value_size = *arguments.Size("--value-size", 512 << 20),
      .ttl = *arguments.PositiveDuration("--ttl"),
      .preload = !arguments.Has("--no-preload"),
      .seed = static_cast<uint64_t>(*arguments.Integer("--seed", 0)),
      .concurrency = *arguments.Count("--concurrency", 10'000),
      .connections = *arguments.Count("--connections"),
      .threads = *arguments.Count("--threads", 256),
      .rate = arguments.Count("--rate"),
      .duration = arguments.PositiveDuration("--duration")
                      .value_or(std::chrono::seconds(arguments.Has("--count") ? 600 : 10)),
      .count = arguments.Integer("--count", 1).value_or(std::numeric_limits<int64_t>::max()),
      .timeout = *arguments.PositiveDuration("--timeout"),
  };
  CheckTogether(options);
  return options;
}

}  // namespace cistern::bench
