#include "service/admin/doctor/diagnose.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "base/join.h"
#include "redis/insight/diagnosis.h"
#include "redis/insight/secrets.h"
#include "service/admin/doctor/call_findings.h"
#include "service/admin/doctor/own_findings.h"
#include "service/admin/doctor/pool_findings.h"
#include "service/admin/near_cache.h"
#include "service/admin/proto_time.h"
#include "service/admin/selection.h"

namespace cistern::service {
namespace {

// For how long calls that have lately failed are watched, to see whether they still do.
constexpr Duration kShortestCallWatch = std::chrono::seconds(1);
constexpr Duration kLongestCallWatch = std::chrono::seconds(5);

// What is gathered on one cache.
struct CacheDiagnosis {
  std::shared_ptr<cache::Cache> cache;
  CallTally calls_at_start;
  redis::Diagnosis own;
  redis::Diagnosis servers;
};

void AddSteps(const std::string& cache, const redis::Diagnosis& steps,
              v1::DiagnoseResponse& response) {
  for (const redis::DiagnosisStep& step : steps) {
    v1::DiagnosisStep& added = *response.add_steps();
    added.set_cache(cache);
    added.set_node(step.node);
    added.set_name(step.name);
    added.set_ok(step.ok);
    *added.mutable_elapsed() = ToProto(step.elapsed);
    added.set_detail(step.detail);
    added.set_advice(step.advice);
  }
}

// Of the servers in a large cluster, the one that expires first stands for all.
void ExamineCertificates(std::vector<tls::CertificateInUse> certificates, redis::Diagnosis& steps) {
  std::ranges::sort(certificates, {},
                    [](const auto& one) { return std::pair(one.use, one.validity.until); });
  const auto repeats = std::ranges::unique(certificates, {}, &tls::CertificateInUse::use);
  certificates.erase(repeats.begin(), repeats.end());
  for (const tls::CertificateInUse& certificate : certificates) {
    steps.push_back(redis::StepOf("", "certificate", JudgeCertificate(certificate, absl::Now())));
  }
}

redis::Diagnosis ExamineProcess(const LiveConfig& config, const PoolExamination& pools) {
  redis::Diagnosis steps = {redis::StepOf("", "reload", JudgeReload(config.last_failure()))};
  ExamineCertificates(*config.port_certificates().Get(), steps);
  if (const int max_total = config.running()->pool.max_total; max_total != pool::kNoLimit) {
    steps.push_back(redis::StepOf("", "pool", pools.JudgeTotal(max_total)));
  }
  return steps;
}

redis::Diagnosis ExamineCache(cache::Cache& cache, const std::string& node,
                              const PoolExamination& pools) {
  const auto profile = cache.client().profile();
  redis::Diagnosis steps = pools.StepsOf(*profile, node);
  if (!node.empty()) return steps;
  steps.push_back(redis::StepOf("", "budget", JudgeBudget(cache.account())));
  ExamineCertificates(redis::CertificatesOf(*profile), steps);
  return steps;
}

redis::DiagnosisStep ExamineCalls(const CacheDiagnosis& diagnosis, const CallHistory& history) {
  const CallTally watched = Difference(diagnosis.calls_at_start, TallyOf(*diagnosis.cache));
  return redis::StepOf("", "calls",
                       JudgeCalls(history.Recent(diagnosis.cache), watched,
                                  redis::ShowsSlowServer(diagnosis.servers)));
}

// Whether more watching could change the verdict: a command that gets no answer is counted only
// after command_timeout.
bool IsWorthWatching(const CacheDiagnosis& diagnosis, TimePoint start) {
  redis::Client& client = diagnosis.cache->client();
  // At a close, the answer must come before the admin port is gone.
  if (client.runtime().closed()) return false;
  const Duration elapsed = Now() - start;
  if (elapsed < kShortestCallWatch) return true;
  const auto has_pending = [](const auto& node) { return node->endpoint().pending_commands > 0; };
  return elapsed < kLongestCallWatch &&
         std::ranges::any_of(client.router()->Nodes(), has_pending) &&
         !HasFaults({Difference(diagnosis.calls_at_start, TallyOf(*diagnosis.cache))});
}

// The diagnosis ends when the last pointer into it goes.
void WatchCalls(std::shared_ptr<const CacheDiagnosis> diagnosis, TimePoint start) {
  if (!IsWorthWatching(*diagnosis, start)) return;
  redis::Loop& loop = diagnosis->cache->client().runtime().main_loop();
  loop.PostAfter(std::chrono::milliseconds(10),
                 [diagnosis = std::move(diagnosis), start]() mutable {
                   WatchCalls(std::move(diagnosis), start);
                 });
}

}  // namespace

void Diagnose(Admin& admin, const v1::DiagnoseRequest& request, v1::DiagnoseResponse& response,
              Done done) {
  const auto caches = SelectCaches(admin.caches, request.cache());
  if (!caches.ok()) return done(caches.status());
  const std::string& node = request.node();
  const PoolExamination pools(admin.caches);
  if (node.empty()) AddSteps("", ExamineProcess(admin.config, pools), response);

  const auto all = Join<std::vector<CacheDiagnosis>>(
      std::vector<CacheDiagnosis>(caches->size()),
      [&admin, &node, &response,
       done = std::move(done)](std::vector<CacheDiagnosis> parts) mutable {
        for (CacheDiagnosis& part : parts) {
          if (node.empty()) part.own.push_back(ExamineCalls(part, admin.call_history));
          AddSteps(part.cache->name(), part.own, response);
          AddSteps(part.cache->name(), part.servers, response);
          AddTrackingSteps(*part.cache, node, response);
        }
        response.set_ok(std::ranges::all_of(response.steps(), &v1::DiagnosisStep::ok));
        done(response.steps().empty() ? NoSuchNode(node) : absl::OkStatus());
      });
  for (std::size_t i = 0; i < caches->size(); ++i) {
    const std::shared_ptr<cache::Cache>& cache = (*caches)[i];
    (*all)[i] = {.cache = cache,
                 .calls_at_start = TallyOf(*cache),
                 .own = ExamineCache(*cache, node, pools)};
    redis::Diagnose(cache->client().router(), node,
                    [all, i](redis::Diagnosis steps) { (*all)[i].servers = std::move(steps); });
    if (node.empty() && HasFaults(admin.call_history.Recent(cache))) {
      WatchCalls({all, &(*all)[i]}, Now());
    }
  }
}

}  // namespace cistern::service
