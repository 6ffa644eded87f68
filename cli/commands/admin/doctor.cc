#include "cli/commands/admin/doctor.h"

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "cistern/v1/admin.pb.h"
#include "cli/commands/calls.h"
#include "cli/text/escape.h"
#include "cli/text/proto_time.h"
#include "cli/text/table.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

// Each step against a silent node takes a whole timeout of the cache.
constexpr Duration kDiagnosisTimeout = std::chrono::minutes(1);

enum class StepResult { kFailed, kWarning, kOk };

StepResult ResultOf(const v1::DiagnosisStep& step) {
  if (!step.ok()) return StepResult::kFailed;
  return step.advice().empty() ? StepResult::kOk : StepResult::kWarning;
}

const char* ResultText(StepResult result) {
  constexpr std::array kTexts = {"FAILED", "warning", "ok"};
  return kTexts[static_cast<size_t>(result)];
}

void PutProblemsFirst(bool only_problems, v1::DiagnoseResponse& response) {
  const auto steps = response.steps();
  response.clear_steps();
  const auto add = [&](StepResult result) {
    for (const v1::DiagnosisStep& step : steps) {
      if (ResultOf(step) == result) *response.add_steps() = step;
    }
  };
  add(StepResult::kFailed);
  add(StepResult::kWarning);
  if (!only_problems) add(StepResult::kOk);
}

std::string FormatDiagnosis(const v1::DiagnoseResponse& response) {
  if (response.steps().empty()) return "no problem found\n";
  Table table({"CACHE", "NODE", "STEP", "RESULT", ">TIME", "DETAIL"});
  std::string advice;
  for (const v1::DiagnosisStep& step : response.steps()) {
    // A look at Cistern's own state takes no time to speak of.
    const bool timed = step.elapsed().seconds() != 0 || step.elapsed().nanos() != 0;
    table.Add({step.cache(), step.node(), step.name(), ResultText(ResultOf(step)),
               timed ? FormatDuration(step.elapsed()) : "", step.detail()});
    if (step.advice().empty()) continue;
    std::vector<std::string> subject = {step.cache(), step.node(), step.name()};
    std::erase(subject, "");
    advice += Escape(fmt::format("{}: {}", absl::StrJoin(subject, " "), step.advice())) + "\n";
  }
  return table.Render() + (advice.empty() ? "" : "\nWhat to do:\n" + advice);
}

ExitCode RunDoctor(const Arguments& arguments) {
  bool healthy = true;
  std::vector<Report> reports;
  for (auto& answer : AskAll<v1::DiagnoseResponse>(AdminClients(arguments, kDiagnosisTimeout),
                                                   RequestFrom<v1::DiagnoseRequest>(arguments))) {
    healthy &= answer.response.ok();
    PutProblemsFirst(arguments.Has("--failures"), answer.response);
    reports.push_back(ToReport(answer, FormatDiagnosis));
  }
  return PrintReports(arguments, reports) ? DoneIf(healthy) : ExitCode::kFailed;
}

}  // namespace

Command DoctorCommand() {
  return {"doctor",
          "Say why calls fail now, and what to fix",
          {{"--node", "Only this Redis server", "HOST:PORT"},
           {"--failures", "Print only the problems: failures and warnings"}},
          "cisternctl doctor\n"
          "cisternctl --all --cache sessions doctor --failures",
          RunDoctor};
}

}  // namespace cistern::cli
