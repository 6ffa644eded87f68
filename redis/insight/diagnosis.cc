#include "redis/insight/diagnosis.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/errors.h"
#include "base/join.h"
#include "redis/discovery/replies.h"
#include "redis/insight/findings.h"
#include "redis/io/dial.h"
#include "redis/pooling/handshake.h"
#include "redis/protocol/server_error.h"

namespace cistern::redis {
namespace {

constexpr Duration kDiscoveryPoll = std::chrono::milliseconds(10);
// One slow answer may be chance.
constexpr int kMostPings = 3;

Finding FaultOf(const absl::Status& failure) {
  return Fault(CauseOf(failure), std::string(MessageOf(failure)));
}
Finding FaultOf(const Reply& error) { return FaultOf(FromServerError(error.text)); }

// Managed Redis often forbids introspection, which is no fault.
Finding NotChecked(std::string_view command, const Reply& error) {
  return {.detail = fmt::format("not checked, since it needs {}: {}", command,
                                MessageOf(FromServerError(error.text)))};
}

// The steps on one node. Runs on one loop.
class Examination : public std::enable_shared_from_this<Examination> {
 public:
  Examination(const Node& node, bool primary, std::shared_ptr<Diagnosis> steps)
      : runtime_(node.runtime()),
        profile_(node.endpoint().profile),
        address_(node.address()),
        primary_(primary),
        steps_(std::move(steps)) {}

  ~Examination() {
    if (connection_) connection_->Close(NoLongerNeeded());
  }

  void Start() {
    Loop& loop = runtime_.NextLoop();
    DialRequest request{
        address_, profile_->deployment.tls, Bounded(tuning_->connect_timeout),
        [this](auto step, const absl::Status& status, std::string_view detail) {
          Note(step, status.ok() ? Finding{.detail = std::string(detail)} : FaultOf(status));
        }};
    Dial(loop, runtime_.resolver(), std::move(request),
         [this, self = shared_from_this(), &loop](auto transport) {
           if (!transport.ok()) return;
           auto link = std::make_shared<Link>();
           link->command_timeout = Bounded(tuning_->command_timeout);
           connection_ = Connection::Start(loop, *std::move(transport), std::move(link));
           runtime_.Track(connection_);
           LogIn();
         });
  }

 private:
  using Replies = std::vector<Reply>;
  using Judge = Finding (Examination::*)(const Replies&);

  bool Note(std::string_view step, Finding finding) {
    const TimePoint now = Now();
    steps_->push_back(StepOf(address_.ToString(), step, std::move(finding),
                             now - std::exchange(step_start_, now)));
    return steps_->back().ok;
  }

  void Ask(std::string_view step, const std::vector<Words>& commands, Judge judge,
           void (Examination::*next)()) {
    connection_->Call(commands, [this, self = shared_from_this(), step, judge, next](auto replies) {
      const bool ok =
          Note(step, replies.ok() ? (this->*judge)(*replies) : Lost(step, replies.status()));
      if (ok && next != nullptr) (this->*next)();
    });
  }

  Finding Lost(std::string_view step, const absl::Status& cause) const {
    const bool over_tls = profile_->deployment.tls.has_value();
    return FaultOf(step == "auth" ? LostInHandshake(cause, over_tls) : cause);
  }

  void LogIn() {
    const Credentials& credentials = profile_->deployment.credentials;
    const absl::StatusOr<std::string> password = CurrentPassword(credentials);
    if (!password.ok()) {
      Note("auth", FaultOf(password.status()));
      return;
    }
    std::vector<Words> commands = {
        {"HELLO", "2"}, {"CLIENT", "SETNAME", "cistern-aux:" + profile_->cache + ":diagnose"}};
    if (Words auth = AuthCommand(credentials, *password); !auth.empty()) {
      commands.insert(commands.begin(), std::move(auth));
    }
    Ask("auth", commands, &Examination::JudgeLogIn, &Examination::Select);
  }

  Finding JudgeLogIn(const Replies& replies) {
    const bool sent_auth = replies.size() == 3;
    hello_ = replies[sent_auth ? 1 : 0];
    if (sent_auth && replies.front().is_error()) return FaultOf(replies.front());
    if (hello_.is_error() && ReasonOf(FromServerError(hello_.text)) != Reason::kRedisError) {
      return FaultOf(hello_);
    }
    const std::string& user = profile_->deployment.credentials.user;
    return {.detail = !sent_auth     ? "no password is set, and none is needed"
                      : user.empty() ? "logged in as the default user"
                                     : "logged in as " + Printable(user)};
  }

  void Select() {
    const int database = profile_->deployment.database;
    if (database != 0) {
      return Ask("select", {{"SELECT", std::to_string(database)}}, &Examination::JudgeSelect,
                 &Examination::Ping);
    }
    Note("select", {.detail = "database 0"});
    Ping();
  }

  Finding JudgeSelect(const Replies& replies) {
    if (replies.front().is_error()) return FaultOf(replies.front());
    return {.detail = fmt::format("database {}", profile_->deployment.database)};
  }

  void Ping() {
    connection_->Call({{"PING"}}, [this, self = shared_from_this(), sent = Now()](auto replies) {
      fastest_ping_ = std::min(fastest_ping_, Now() - sent);
      Finding finding = replies.ok() ? JudgePing(replies->front()) : FaultOf(replies.status());
      if (finding.ok && fastest_ping_ >= kSlowRoundTrip && ++pings_ < kMostPings) return Ping();
      if (Note("ping", std::move(finding))) CheckRole();
    });
  }

  Finding JudgePing(const Reply& reply) const {
    if (reply.is_error()) return FaultOf(reply);
    if (reply.text == "PONG") return JudgeRoundTrip(fastest_ping_);
    return Fault(Cause::kNotRedis,
                 "the server does not speak the Redis protocol: PING did not get PONG");
  }

  // From HELLO, which unlike ROLE no ACL can deny.
  void CheckRole() {
    const absl::Status kind = CheckServerKind(profile_->connector->login(), hello_);
    const Finding finding = !kind.ok()          ? FaultOf(kind)
                            : hello_.is_error() ? NotChecked("HELLO", hello_)
                                                : JudgeRole(hello_.Field("role").text != "master",
                                                            primary_, profile_->deployment);
    if (!Note("role", finding)) return;
    if (!profile_->deployment.cluster) return CheckMemory();
    Ask("cluster", {{"CLUSTER", "INFO"}}, &Examination::JudgeCluster, &Examination::CheckMemory);
  }

  Finding JudgeCluster(const Replies& replies) {
    const Reply& info = replies.front();
    if (info.is_error()) return NotChecked("CLUSTER INFO", info);
    if (!ParseClusterInfo(info).down) return {.detail = "cluster_state is ok"};
    return Fault(Cause::kClusterDown, "cluster_state is fail, so this node answers CLUSTERDOWN");
  }

  void CheckMemory() {
    Ask("memory", {{"INFO"}}, &Examination::JudgeInfo, &Examination::CheckReplicas);
  }

  Finding JudgeInfo(const Replies& replies) {
    const Reply& info = replies.front();
    if (info.is_error()) return NotChecked("INFO", info);
    info_ = ServerInfo::Parse(info.text);
    return JudgeMemory(info_);
  }

  void CheckReplicas() {
    if (info_.replica || !info_.good_replicas) return CheckTimeout();
    Ask("replicas", {{"CONFIG", "GET", "min-replicas-to-write"}}, &Examination::JudgeMinReplicas,
        &Examination::CheckTimeout);
  }

  Finding JudgeMinReplicas(const Replies& replies) {
    std::int64_t needed = 0;
    const bool known =
        absl::SimpleAtoi(replies.front().Field("min-replicas-to-write").text, &needed);
    return JudgeReplicas(info_.good_replicas.value_or(0),
                         known ? std::optional(needed) : std::nullopt);
  }

  void CheckTimeout() {
    Ask("timeout", {{"CONFIG", "GET", "timeout"}}, &Examination::JudgeTimeout, nullptr);
  }

  Finding JudgeTimeout(const Replies& replies) {
    int seconds = 0;
    if (!absl::SimpleAtoi(replies.front().Field("timeout").text, &seconds)) {
      return NotChecked("CONFIG GET", replies.front());
    }
    return JudgeIdleTimeout(std::chrono::seconds(seconds), tuning_->pool);
  }

  Runtime& runtime_;
  const std::shared_ptr<const Profile> profile_;
  const std::shared_ptr<const Tuning> tuning_ = profile_->tuning.Get();
  const Address address_;
  const bool primary_;
  const std::shared_ptr<Diagnosis> steps_;
  TimePoint step_start_ = Now();
  std::shared_ptr<Connection> connection_;
  Reply hello_;
  int pings_ = 0;
  Duration fastest_ping_ = Duration::max();
  ServerInfo info_;
};

// The steps that concern no one node.
Diagnosis ExamineLayout(const Router& router, const Topology& topology, Duration elapsed) {
  Diagnosis steps;
  const auto note = [&](const char* name, Finding finding) {
    steps.push_back(StepOf("", name, std::move(finding), std::exchange(elapsed, {})));
  };
  const Deployment& deployment = router.profile().deployment;
  if (!deployment.cluster && !deployment.sentinel) return steps;
  note("discover",
       JudgeDiscovery(topology.shards.empty() ? topology.error : router.DiscoveryStatus(),
                      topology.shards.size()));
  if (deployment.cluster && !topology.shards.empty()) {
    note("slots", JudgeSlots(std::ranges::count(topology.shard_of_slot, Topology::kUnserved)));
  }
  if (!deployment.sentinel) return steps;
  // The discovery succeeds on the previous password, and so hides that the present one is refused.
  for (const LoginRecord& login : router.profile().sentinel_connector->records().All()) {
    if (!login.on_previous_password) continue;
    steps.push_back(
        StepOf(login.server.ToString(), "auth", FaultOf(Annotate(login.refusal, "the sentinel"))));
  }
  return steps;
}

// Waits for a discovery that began after `start`, so as not to judge nodes by their former roles.
void ExamineOnceDiscovered(const std::shared_ptr<Router>& router, TimePoint start, std::string only,
                           absl::AnyInvocable<void(Diagnosis)> done) {
  if (router->UncheckedSince(start) && !router->runtime().closed()) {
    return router->runtime().main_loop().PostAfter(
        kDiscoveryPoll, [router, start, only = std::move(only), done = std::move(done)]() mutable {
          ExamineOnceDiscovered(router, start, std::move(only), std::move(done));
        });
  }
  const Router::TopologyPtr topology = router->Current();
  const std::vector<std::shared_ptr<Node>> nodes = topology->Nodes();
  Diagnosis all;
  if (only.empty() || nodes.empty()) all = ExamineLayout(*router, *topology, Now() - start);
  const auto by_node = Join<std::vector<Diagnosis>>(
      std::vector<Diagnosis>(nodes.size()),
      [all = std::move(all), done = std::move(done)](const auto& parts) mutable {
        for (const Diagnosis& part : parts) all.insert(all.end(), part.begin(), part.end());
        done(std::move(all));
      });
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!only.empty() && only != nodes[i]->endpoint().node) continue;
    std::make_shared<Examination>(*nodes[i], topology->IsPrimary(nodes[i]),
                                  std::shared_ptr<Diagnosis>(by_node, &(*by_node)[i]))
        ->Start();
  }
}

}  // namespace

DiagnosisStep StepOf(std::string node, std::string_view name, Finding finding, Duration elapsed) {
  return {std::move(node), std::string(name),         finding.ok,
          elapsed,         std::move(finding.detail), std::move(finding.advice)};
}

bool ShowsSlowServer(const Diagnosis& steps) {
  return std::ranges::any_of(steps, [](const DiagnosisStep& step) {
    return step.name == "ping" && step.ok && !step.advice.empty();
  });
}

void Diagnose(const std::shared_ptr<Router>& router, std::string node,
              absl::AnyInvocable<void(Diagnosis)> done) {
  const TimePoint start = Now();
  router->Refresh();
  ExamineOnceDiscovered(router, start, std::move(node), std::move(done));
}

}  // namespace cistern::redis
