#include "bench/load/report.h"

#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "cli/text/escape.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::bench {
namespace {

constexpr std::array<std::pair<std::string_view, double>, 5> kPercentiles = {
    {{"p50", 50}, {"p90", 90}, {"p99", 99}, {"p99.9", 99.9}, {"max", 100}}};

double PerSecond(int64_t count, Duration time) {
  return time > Duration::zero() ? static_cast<double>(count) / cli::ToSeconds(time) : 0;
}

}  // namespace

void Outcomes::Count(const v1::GetResponse& response) {
  ++succeeded;
  ++(response.found() ? hits : misses);
}

void Outcomes::Count(const v1::Result& result) {
  if (result.has_error()) return Fail(result.error());
  if (result.has_get()) return Count(result.get());
  ++succeeded;
}

void Outcomes::Fail(const v1::Error& error, int64_t count) {
  failures.try_emplace(error.reason(), Failure{0, error.message()}).first->second.count += count;
}

void Outcomes::Add(const Outcomes& other) {
  succeeded += other.succeeded;
  hits += other.hits;
  misses += other.misses;
  for (const auto& [reason, failure] : other.failures) {
    const auto [entry, added] = failures.try_emplace(reason, failure);
    if (!added) entry->second.count += failure.count;
  }
}

int64_t Outcomes::failed() const {
  int64_t total = 0;
  for (const auto& [reason, failure] : failures) total += failure.count;
  return total;
}

std::string FormatProgress(const LoadReport& earlier, const LoadReport& now) {
  return fmt::format(
      "{:.0f}s: {:.0f} operations/s; so far {} succeeded, {} failed, p50 {}, p99 {}",
      cli::ToSeconds(now.elapsed),
      PerSecond(now.outcomes.succeeded - earlier.outcomes.succeeded, now.elapsed - earlier.elapsed),
      now.outcomes.succeeded, now.outcomes.failed(),
      cli::FormatDuration(now.latency.Percentile(50)),
      cli::FormatDuration(now.latency.Percentile(99)));
}

std::string FormatLoadReport(const LoadReport& report) {
  const Outcomes& outcomes = report.outcomes;
  std::string text = fmt::format(
      "operations  {} succeeded and {} failed, in {} over {}\n"
      "throughput  {:.0f} operations/s\n"
      "reads       {} found, {} missed\n"
      "latency   ",
      outcomes.succeeded, outcomes.failed(), cli::Plural(report.messages, "message"),
      cli::FormatDuration(report.elapsed), PerSecond(outcomes.succeeded, report.elapsed),
      outcomes.hits, outcomes.misses);
  for (const auto& [name, percent] : kPercentiles) {
    text += fmt::format("  {} {}", name, cli::FormatDuration(report.latency.Percentile(percent)));
  }
  text += '\n';
  if (report.unsent > 0) {
    text += fmt::format("behind      {} came due and never left: the rate was not reached\n",
                        cli::Plural(report.unsent, "operation"));
  }
  for (const auto& [reason, failure] : outcomes.failures) {
    text += cli::Escape(
        fmt::format("failed      {} with {}: {}", failure.count, reason, failure.first_message));
    text += '\n';
  }
  return text;
}

std::string LoadReportToJson(const LoadReport& report) {
  const Outcomes& outcomes = report.outcomes;
  std::vector<std::string> latencies;
  latencies.reserve(kPercentiles.size());
  for (const auto& [name, percent] : kPercentiles) {
    latencies.push_back(
        fmt::format(R"("{}":{})", name, cli::ToSeconds(report.latency.Percentile(percent))));
  }
  std::vector<std::string> failures;
  failures.reserve(outcomes.failures.size());
  for (const auto& [reason, failure] : outcomes.failures) {
    failures.push_back(fmt::format(R"({}:{{"count":{},"message":{}}})", cli::QuoteForJson(reason),
                                   failure.count, cli::QuoteForJson(failure.first_message)));
  }
  return fmt::format(
      R"({{"succeeded":{},"failed":{},"unsent":{},"messages":{},"hits":{},"misses":{},)"
      R"("seconds":{},"operations_per_second":{:.1f},"latency_seconds":{{{}}},"failures":{{{}}}}})",
      outcomes.succeeded, outcomes.failed(), report.unsent, report.messages, outcomes.hits,
      outcomes.misses, cli::ToSeconds(report.elapsed),
      PerSecond(outcomes.succeeded, report.elapsed), absl::StrJoin(latencies, ","),
      absl::StrJoin(failures, ","));
}

}  // namespace cistern::bench
