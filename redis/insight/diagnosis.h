#ifndef CISTERN_REDIS_INSIGHT_DIAGNOSIS_H_
#define CISTERN_REDIS_INSIGHT_DIAGNOSIS_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "redis/insight/findings.h"
#include "redis/routing/router.h"

namespace cistern::redis {

struct DiagnosisStep {
  std::string node;
  std::string name;
  bool ok = false;
  Duration elapsed{};
  std::string detail;
  std::string advice;  // On a step that is ok, a warning.
};
using Diagnosis = std::vector<DiagnosisStep>;

DiagnosisStep StepOf(std::string node, std::string_view name, Finding finding,
                     Duration elapsed = {});

// Whether a node answered PING, but slowly.
bool ShowsSlowServer(const Diagnosis& steps);

// Discovers a cache's nodes anew, and tries each, or only `node` if that is not empty, on a fresh
// connection outside the pool. A node's steps end at its first failure. Calls `done` on any thread.
void Diagnose(const std::shared_ptr<Router>& router, std::string node,
              absl::AnyInvocable<void(Diagnosis)> done);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_INSIGHT_DIAGNOSIS_H_
