#include "cli/commands/calls.h"

#include <algorithm>
#include <future>

#include "absl/strings/str_join.h"
#include "cli/text/escape.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

constexpr size_t kMaxRedisValueBytes = 512 << 20;

std::optional<Duration> TimeoutOr(const Arguments& arguments, std::optional<Duration> timeout) {
  return arguments.Has("--timeout") ? arguments.PositiveDuration("--timeout") : timeout;
}

// The response's own object, or an error, with the address as its first member.
std::string ReportToJson(const Report& report) {
  return fmt::format(R"({{"address":{},{})", QuoteForJson(report.address),
                     report.failure ? R"("error":)" + ToJson(report.failure->error()) + "}"
                                    : report.json.substr(1));
}

}  // namespace

Client DataClient(const Arguments& arguments, std::optional<Duration> timeout) {
  if (arguments.Has("--all")) {
    throw UsageError("--all is for admin commands: every replica serves the same data");
  }
  return {DataEndpoint(arguments), TimeoutOr(arguments, timeout)};
}

std::vector<Client> AdminClients(const Arguments& arguments, std::optional<Duration> timeout) {
  std::vector<Client> clients;
  for (const Endpoint& endpoint : AdminEndpoints(arguments)) {
    clients.emplace_back(endpoint, TimeoutOr(arguments, timeout));
  }
  return clients;
}

std::string ReadValueFromStdin() { return ReadAll("-", kMaxRedisValueBytes); }

void PrintAnswer(const Arguments& arguments, const google::protobuf::Message& response,
                 const std::string& text) {
  Print(arguments.Has("--json") ? ToJson(response) + "\n" : text);
}

std::vector<Parameter> PoolSelectors(const std::vector<Parameter>& more) {
  std::vector<Parameter> parameters = {
      {"--node", "Only this Redis server", "HOST:PORT"},
      {"--lane", "Only this lane: shared, exclusive or listener", "LANE"},
  };
  parameters.insert(parameters.end(), more.begin(), more.end());
  return parameters;
}

void RunTogether(size_t count, const std::function<void(size_t)>& task) {
  std::vector<std::future<void>> running;
  running.reserve(count);
  for (size_t i = 0; i < count; ++i) running.push_back(std::async(std::launch::async, task, i));
  for (std::future<void>& result : running) result.get();
}

bool PrintReports(const Arguments& arguments, const std::vector<Report>& reports) {
  const bool json = arguments.Has("--json");
  if (!arguments.Has("--all")) {
    const Report& report = reports.front();
    if (report.failure) throw CallError(*report.failure);
    Print(json ? report.json + "\n" : report.text);
    return true;
  }
  std::vector<std::string> parts;
  for (const Report& report : reports) {
    if (json) {
      parts.push_back(ReportToJson(report));
    } else if (!report.failure) {
      parts.push_back(
          fmt::format("== {} ({})\n{}", Escape(report.instance), report.address, report.text));
    }
  }
  Print(json ? "[" + absl::StrJoin(parts, ",") + "]\n" : absl::StrJoin(parts, "\n"));
  for (const Report& report : reports) {
    if (report.failure) {
      Note(fmt::format("== {} failed: {}", report.address, report.failure->what()));
    }
  }
  return std::ranges::none_of(reports, [](const Report& one) { return one.failure.has_value(); });
}

}  // namespace cistern::cli
