#include "service/admin/servers.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "redis/call/errors.h"
#include "redis/call/join.h"
#include "redis/insight/diagnosis.h"
#include "service/admin/near_cache.h"
#include "service/admin/proto_time.h"
#include "service/admin/selection.h"
#include "service/config/command_line.h"

namespace cistern::service {
namespace {

void AddStep(const std::string& cache, const redis::DiagnosisStep& step,
             v1::DiagnoseResponse& response) {
  v1::DiagnosisStep& added = *response.add_steps();
  added.set_cache(cache);
  added.set_node(step.node);
  added.set_name(step.name);
  added.set_ok(step.ok);
  *added.mutable_elapsed() = ToProto(step.elapsed);
  added.set_detail(step.detail);
  added.set_advice(step.advice);
}

void AddNode(const redis::NodeReport& report, v1::CacheInfo& cache) {
  v1::NodeInfo& node = *cache.add_nodes();
  node.set_node(report.node);
  node.set_role((report.info ? report.info->replica : !report.primary) ? "replica" : "primary");
  node.set_up(report.up);
  node.set_error(std::string(MessageOf(report.error)));
  if (!report.info) return;
  node.set_version(report.info->version);
  node.set_memory_used_bytes(report.info->memory_used);
  node.set_memory_max_bytes(report.info->memory_max);
  node.set_eviction_policy(report.info->eviction_policy);
  node.set_expired_keys(report.info->expired_keys);
  node.set_evicted_keys(report.info->evicted_keys);
}

}  // namespace

void Diagnose(Admin& admin, const v1::DiagnoseRequest& request, v1::DiagnoseResponse& response,
              Done done) {
  const auto caches = SelectCaches(admin.caches, request.cache());
  if (!caches.ok()) return done(caches.status());
  const auto by_cache = Join<std::vector<redis::Diagnosis>>(
      std::vector<redis::Diagnosis>(caches->size()),
      [caches = *caches, &request, &response, done = std::move(done)](const auto& all) mutable {
        for (std::size_t i = 0; i < caches.size(); ++i) {
          for (const redis::DiagnosisStep& step : all[i]) {
            AddStep(caches[i]->name(), step, response);
          }
          AddTrackingSteps(*caches[i], request.node(), response);
        }
        response.set_ok(std::ranges::all_of(response.steps(), &v1::DiagnosisStep::ok));
        done(response.steps().empty() ? NoSuchNode(request.node()) : absl::OkStatus());
      });
  for (std::size_t i = 0; i < caches->size(); ++i) {
    redis::Diagnose((*caches)[i]->client().router(), request.node(),
                    [by_cache, i](redis::Diagnosis steps) { (*by_cache)[i] = std::move(steps); });
  }
}

void GetServerInfo(Admin& admin, const v1::GetServerInfoRequest& /*request*/,
                   v1::GetServerInfoResponse& response, Done done) {
  response.set_version(std::string(Version()));
  *response.mutable_uptime() = ToProto(Now() - admin.start_time);
  const auto all = Join<Done>(std::move(done), [](Done answer) { answer(absl::OkStatus()); });
  for (const auto& cache : admin.caches.All()) {
    const auto settings = cache->settings();
    const redis::Deployment& deployment = settings->deployment;
    v1::CacheInfo& info = *response.add_caches();
    info.set_name(cache->name());
    info.set_topology(deployment.cluster    ? "cluster"
                      : deployment.sentinel ? "sentinel"
                                            : "standalone");
    info.set_database(deployment.database);
    info.set_near_cache(settings->near_cache.has_value());
    cache->client().monitor().Survey([all, cache, &info](const auto& reports) {
      for (const redis::NodeReport& report : reports) AddNode(report, info);
      info.set_error(std::string(MessageOf(cache->client().router()->Current()->error)));
    });
  }
}

}  // namespace cistern::service
