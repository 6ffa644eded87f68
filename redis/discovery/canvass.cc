#include "redis/discovery/canvass.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/errors.h"
#include "redis/io/coroutines.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::redis {
namespace {

// How long one server has to answer before the next is asked as well.
constexpr Duration kHeadStart = std::chrono::milliseconds(150);
// Longer than news takes to spread. If no server has caught up by then, the deployment was rebuilt
// and its epochs began again.
constexpr Duration kTimeToCatchUp = std::chrono::seconds(3);
constexpr std::size_t kMaxFailuresNamed = 3;

std::vector<Address> WithoutRepeats(std::vector<Address> servers) {
  std::vector<Address> distinct;
  for (Address& server : servers) {
    if (std::ranges::count(distinct, server) == 0) distinct.push_back(std::move(server));
  }
  return distinct;
}

// A timeout on a discovery's connection says nothing about a caller's command.
absl::Status WithoutTimeout(const absl::Status& failure) {
  if (ReasonOf(failure) != Reason::kTimeout) return failure;
  return WithReason(failure, Reason::kRedisUnreachable);
}

}  // namespace

Async<absl::StatusOr<Layout>> Canvass::Discover() {
  using NumberedView = std::pair<std::size_t, absl::StatusOr<ServerView>>;
  const std::vector<Address> servers = WithoutRepeats(Candidates());
  std::vector<absl::Status> failures(servers.size());
  std::optional<ServerView> best;
  Inbox<NumberedView> answers(loop_);
  TimePoint head_start_ends;

  for (std::size_t asked = 0, answered = 0; answered < servers.size();) {
    if (asked < servers.size()) {
      Spawn(loop_, Ask(servers[asked]), [send = answers.Sender(), asked](auto view) {
        send(NumberedView(asked, std::move(view)));
      });
      ++asked;
      head_start_ends = Now() + kHeadStart;
    }
    // Once all have been asked, only a usable view is a reason to stop waiting for the slow ones.
    const bool all_asked = asked == servers.size();
    const bool usable = best && !IsOutdated(*best);
    const TimePoint deadline = all_asked && !usable ? kNever : head_start_ends;
    std::optional<NumberedView> answer = co_await answers.ReceiveUntil(deadline);
    if (!answer && all_asked) break;
    if (!answer) continue;

    ++answered;
    absl::StatusOr<ServerView>& view = answer->second;
    if (!view.ok()) {
      failures[answer->first] = WithoutTimeout(view.status());
      continue;
    }
    view->source = servers[answer->first];
    KeepBetter(*std::move(view), best);
    if (!best->doubtful && !IsOutdated(*best)) break;
  }

  if (!best) co_return Explain(servers, failures);
  Adopt(*std::move(best));
  co_return adopted_->layout;
}

void Canvass::KeepBetter(ServerView view, std::optional<ServerView>& best) const {
  if (!view.epoch && adopted_) view.epoch = adopted_->epoch;
  const auto rank = [](const ServerView& one) { return std::pair(one.epoch, !one.doubtful); };
  if (!best || rank(view) > rank(*best)) best = std::move(view);
}

// An outdated view is adopted only after kTimeToCatchUp.
void Canvass::Adopt(ServerView best) {
  const TimePoint now = Now();
  outdated_since_ = std::min(outdated_since_, now);
  if (IsOutdated(best) && now - outdated_since_ < kTimeToCatchUp) return;
  adopted_ = std::move(best);
  outdated_since_ = kNever;
}

bool Canvass::IsOutdated(const ServerView& view) const {
  return adopted_ && view.epoch < adopted_->epoch;
}

// Puts first what a server said, since that tells more than another's silence.
absl::Status Canvass::Explain(const std::vector<Address>& servers,
                              const std::vector<absl::Status>& causes) const {
  std::vector<absl::Status> failures;
  std::ptrdiff_t spoken = 0;
  for (std::size_t i = 0; i < servers.size(); ++i) {
    const bool silent = ReasonOf(causes[i]) == Reason::kRedisUnreachable;
    const std::string server = fmt::format("{} {}", informant_, servers[i].ToString());
    failures.insert(silent ? failures.end() : failures.begin() + spoken++,
                    Annotate(causes[i], server));
  }
  std::string text = spoken == 0 ? fmt::format("no {} is reachable: ", informant_) : "";
  const std::size_t named = std::min(failures.size(), kMaxFailuresNamed);
  for (std::size_t i = 0; i < named; ++i) {
    text += fmt::format("{}{}", i == 0 ? "" : "; ", MessageOf(failures[i]));
  }
  if (named < failures.size()) text += fmt::format("; and {} more", failures.size() - named);
  return Restate(failures[0], ReasonOf(failures[0]), text);
}

Connector::Request DiscoveryRequest(const Profile& profile, const Address& server,
                                    const std::string& purpose) {
  const auto tuning = profile.tuning.Get();
  Connector::Request request = CheckupRequest(profile, server, purpose);
  if (tuning->connect_timeout < Duration::zero())
    request.connect_timeout = Tuning().connect_timeout;
  if (tuning->command_timeout < Duration::zero()) {
    request.link->command_timeout = Tuning().command_timeout;
  }
  return request;
}

}  // namespace cistern::redis
