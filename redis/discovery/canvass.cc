#include "redis/discovery/canvass.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/errors.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::redis {
namespace {

// How long one server has to answer before the next is asked as well.
constexpr Duration kHeadStart = std::chrono::milliseconds(150);
// Longer than news takes to spread. If no server has caught up by then, the deployment was rebuilt
// and its epochs began again.
constexpr Duration kTimeToCatchUp = std::chrono::seconds(3);
constexpr std::size_t kMaxFailuresNamed = 3;

}  // namespace

struct Canvass::Round {
  Callback done;  // Null once it has been called.
  std::vector<Address> servers;
  std::vector<absl::Status> failures;  // In step with `servers`.
  std::size_t asked = 0;
  std::size_t answered = 0;
  bool overdue = false;  // Every server has had its head start.
  std::optional<View> best;
};

void Canvass::Discover(Callback done) {
  auto round = std::make_shared<Round>();
  round->done = std::move(done);
  runtime_.main_loop().Post([self = shared_from_this(), round] {
    for (Address& server : self->Candidates()) {
      if (std::ranges::count(round->servers, server) == 0) {
        round->servers.push_back(std::move(server));
      }
    }
    round->failures.resize(round->servers.size());
    self->AskNext(round);
  });
}

void Canvass::AskNext(const RoundPtr& round) {
  if (round->asked == round->servers.size()) {
    const bool usable = round->best && !IsOutdated(*round->best);
    if (round->answered == round->asked || (round->overdue && usable)) Conclude(*round);
    return;
  }
  const std::size_t index = round->asked++;
  Ask(round->servers[index], [self = shared_from_this(), round, index](absl::StatusOr<View> view) {
    self->OnAnswer(round, index, std::move(view));
  });
  runtime_.main_loop().PostAfter(kHeadStart, [self = shared_from_this(), round, index] {
    if (!round->done || round->asked != index + 1) return;
    round->overdue = round->asked == round->servers.size();
    self->AskNext(round);
  });
}

void Canvass::OnAnswer(const RoundPtr& round, std::size_t index, absl::StatusOr<View> view) {
  if (!round->done) return;
  ++round->answered;
  if (!view.ok()) {
    round->failures[index] = view.status();
    return AskNext(round);
  }
  view->source = round->servers[index];
  if (!view->epoch && adopted_) view->epoch = adopted_->epoch;
  const auto rank = [](const View& one) { return std::pair(one.epoch, !one.doubtful); };
  if (!round->best || rank(*view) > rank(*round->best)) round->best = *std::move(view);
  if (!round->best->doubtful && !IsOutdated(*round->best)) return Conclude(*round);
  AskNext(round);
}

void Canvass::Conclude(Round& round) {
  Callback done = std::exchange(round.done, nullptr);
  if (!round.best) return done(Explain(round));
  const TimePoint now = Now();
  outdated_since_ = std::min(outdated_since_, now);
  if (!IsOutdated(*round.best) || now - outdated_since_ >= kTimeToCatchUp) {
    adopted_ = std::move(round.best);
    outdated_since_ = kNever;
  }
  done(adopted_->layout);
}

bool Canvass::IsOutdated(const View& view) const {
  return adopted_ && view.epoch < adopted_->epoch;
}

// Puts first what a server said, since that tells more than another's silence.
absl::Status Canvass::Explain(const Round& round) const {
  std::vector<absl::Status> failures;
  std::ptrdiff_t spoken = 0;
  for (std::size_t i = 0; i < round.servers.size(); ++i) {
    const bool silent = ReasonOf(round.failures[i]) == Reason::kRedisUnreachable;
    const std::string server = fmt::format("{} {}", informant_, round.servers[i].ToString());
    failures.insert(silent ? failures.end() : failures.begin() + spoken++,
                    Annotate(round.failures[i], server));
  }
  std::string text = spoken == 0 ? fmt::format("no {} is reachable: ", informant_) : "";
  const std::size_t named = std::min(failures.size(), kMaxFailuresNamed);
  for (std::size_t i = 0; i < named; ++i) {
    text += fmt::format("{}{}", i == 0 ? "" : "; ", MessageOf(failures[i]));
  }
  if (named < failures.size()) text += fmt::format("; and {} more", failures.size() - named);
  return Restate(failures[0], ReasonOf(failures[0]), text);
}

void Canvass::Query(Connector& connector, const Address& server, std::vector<Words> commands,
                    RepliesCallback done) const {
  auto answer = [&loop = runtime_.main_loop(),
                 done = std::move(done)](absl::StatusOr<std::vector<Reply>> replies) mutable {
    // What went wrong on this connection says nothing about a caller's command.
    if (!replies.ok() && ReasonOf(replies.status()) == Reason::kTimeout) {
      replies = WithReason(replies.status(), Reason::kRedisUnreachable);
    }
    loop.Post([done = std::move(done), replies = std::move(replies)]() mutable {
      done(std::move(replies));
    });
  };
  connector.Connect(
      AuxiliaryRequest(*profile_, server, "discovery"),
      [commands = std::move(commands),
       answer = std::move(answer)](absl::StatusOr<std::shared_ptr<Connection>> connection) mutable {
        if (!connection.ok()) return answer(connection.status());
        (*connection)
            ->Call(commands, [weak = std::weak_ptr(*connection), answer = std::move(answer)](
                                 absl::StatusOr<std::vector<Reply>> replies) mutable {
              if (const auto open = weak.lock()) {
                open->Close(MakeError(Reason::kRedisUnreachable, "the discovery has ended"));
              }
              answer(std::move(replies));
            });
      });
}

Connector::Request Canvass::AuxiliaryRequest(const Profile& profile, const Address& server,
                                             std::string_view purpose) {
  const auto tuning = profile.tuning.Get();
  const auto limit = [&](Duration Tuning::* timeout) {
    return (*tuning).*timeout > Duration::zero() ? (*tuning).*timeout : Tuning().*timeout;
  };
  auto link = std::make_shared<Link>();
  link->command_timeout = limit(&Tuning::command_timeout);
  return {.address = server,
          .name = fmt::format("cistern-aux:{}:{}", profile.cache, purpose),
          .connect_timeout = limit(&Tuning::connect_timeout),
          .link = std::move(link)};
}

}  // namespace cistern::redis
