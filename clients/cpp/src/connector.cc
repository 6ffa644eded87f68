#include "clients/cpp/src/connector.h"

#include <chrono>
#include <future>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "clients/cpp/src/errors.h"

namespace cistern::client::internal {
namespace {

constexpr auto kTick = std::chrono::milliseconds(500);
constexpr auto kOutage = std::chrono::seconds(2);

}  // namespace

void Connector::Connect() {
  if (stage_ != Stage::kResting) return;
  stage_ = Stage::kPausing;
  loop_.WakeBy(retry_at_);
}

void Connector::Retire(Link& link) {
  link.EndIfIdle();
  if (&link == current_.get()) current_.reset();
}

void Connector::Tidy(Link& link) {
  if (&link != current_.get()) link.EndIfIdle();
}

void Connector::OnAlarm(TimePoint now) {
  if (now >= tick_at_) {
    tick_at_ = now + kTick;
    Tick();
  }
  loop_.WakeBy(tick_at_);
  if (stage_ != Stage::kPausing) return;
  if (now < retry_at_) return loop_.WakeBy(retry_at_);
  stage_ = Stage::kResolving;
  resolver_ = std::async(std::launch::async, [this, last = last_] {
    const auto found = FindReplicas(settings_.addresses, last);
    loop_.Enter([&] {
      if (stage_ == Stage::kClosed) return;
      stage_ = Stage::kOpening;
      if (found.ok()) untried_.assign(found->begin(), found->end());
      OpenNext(found.status());
    });
  });
}

void Connector::Close() {
  stage_ = Stage::kClosed;
  current_.reset();
  opening_.reset();
  for (const auto& link : std::exchange(links_, {})) link->Close();
}

absl::Status Connector::Outage() const {
  return Clock::now() - failed_at_ < kOutage ? failure_ : absl::OkStatus();
}

void Connector::Tick() {
  for (const auto& link : links_) {
    link->Tick();
    if (!link->over()) continue;
    Retire(*link);
    link->Close();
  }
  std::erase_if(links_, [](const auto& link) { return link->over(); });
  if (current_ == nullptr || settings_.token_file.empty()) return;
  // A file that is being replaced keeps its last token.
  if (settings_.ReadToken().value_or(current_->token()) != current_->token()) Connect();
}

// A link is used only once its replica has answered, so no call is sent into the unknown.
void Connector::OpenNext(absl::Status failure) {
  if (!untried_.empty()) {
    trying_ = untried_.front();
    untried_.pop_front();
    const auto token = settings_.ReadToken();
    const auto channel = OpenChannel(trying_, settings_.tls);
    if (token.ok() && channel.ok()) {
      opening_ = links_.emplace_back(
          std::make_shared<Link>(loop_, trying_.address, *token, *channel, settings_.cache));
      return opening_->Greet(*this);
    }
    failure = token.ok() ? channel.status() : token.status();
  }
  Conclude(nullptr, failure);
}

void Connector::Conclude(std::shared_ptr<Link> link, const absl::Status& failure) {
  stage_ = Stage::kResting;
  untried_.clear();
  // Only the token changed, and Cistern may not know the new one yet. A later tick tries again.
  if (link == nullptr && current_ != nullptr && !asked_to_reopen_) return;
  // Even with no successor: to hold on would keep a stopping replica from its exit.
  if (current_ != nullptr) Retire(*current_);
  current_ = std::move(link);
  asked_to_reopen_ = false;
  failure_ = failure;
  if (current_ != nullptr) {
    last_ = trying_;
    misses_ = 0;
    return;
  }
  failed_at_ = Clock::now();
  retry_at_ = failed_at_ + PauseAfter(++misses_ + 1, failure);
  if (!MayPass(failure)) events_.OnRefused(failure);
}

void Connector::OnResponse(Link& link, const std::shared_ptr<v1::MultiplexResponse>& response) {
  if (&link == opening_.get()) {
    if (!response->has_limits()) return link.Close();
    Conclude(std::exchange(opening_, nullptr), absl::OkStatus());
  }
  events_.OnResponse(link, response);
  if (response->reopen() && &link == current_.get()) {
    asked_to_reopen_ = true;
    Connect();
  }
  Tidy(link);
}

void Connector::OnEnd(Link& link) {
  Retire(link);
  events_.OnEnd(link);
  if (&link != opening_.get()) return;
  opening_.reset();
  OpenNext(link.Ending(/*writes=*/false));
}

}  // namespace cistern::client::internal
