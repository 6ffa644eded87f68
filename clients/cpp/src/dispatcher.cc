#include "clients/cpp/src/dispatcher.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <future>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "clients/cpp/src/errors.h"

namespace cistern::client::internal {

Dispatcher::Dispatcher(const Settings& settings)
    : settings_(settings), loop_({.flush = [this] { Flush(); }, .alarm = [this] { Sweep(); }}) {}

void Dispatcher::Submit(const CallPtr& call) {
  absl::Status refusal;
  loop_.Enter([&] {
    const std::size_t bytes = bytes_ + call->request.size();
    if (closed_) {
      refusal = Closed();
    } else if (calls_.size() >= settings_.max_pending_calls ||
               (!calls_.empty() && bytes > settings_.max_pending_bytes)) {
      refusal =
          Failure("QUEUE_FULL", "the client is at its max_pending_calls or max_pending_bytes");
    } else {
      bytes_ = bytes;
      call->number = ++count_;
      calls_.insert(call);
      order_.Add(call);
      loop_.WakeBy(call->deadline);
    }
  });
  if (!refusal.ok()) call->done(refusal, call->answer);
}

void Dispatcher::Review(Link& link, const absl::Status& status) {
  const bool blamed =
      HasReason(status, {"UNAUTHENTICATED", "SHUTTING_DOWN", "CISTERN_UNREACHABLE"});
  blamed ? connector_.Retire(link) : connector_.Tidy(link);
}

absl::Status Dispatcher::Outage() {
  absl::Status outage;
  loop_.Enter([&] {
    absl::Status failure = connector_.Outage();
    if (closed_ || !MayPass(failure)) return;
    outage = std::move(failure);
    connector_.Connect();
  });
  return outage;
}

void Dispatcher::Close() {
  std::future<void> drained;
  loop_.Enter([&] {
    closed_ = true;
    const auto blocks = [](const Call& call) { return call.extra_time > Duration::zero(); };
    for (const CallPtr& call : CallsWhere(blocks)) Abandon(call, "CLOSED", "the client was closed");
    if (!calls_.empty()) drained = drained_.emplace().get_future();
  });
  if (drained.valid()) drained.wait();
  loop_.Enter([this] { connector_.Close(); });
  loop_.Stop();
}

void Dispatcher::OnResponse(Link& link, const std::shared_ptr<v1::MultiplexResponse>& response) {
  for (int i = 0; i < std::min(response->results_size(), response->indexes_size()); ++i) {
    const auto entry = link.unanswered.extract(response->indexes(i));
    v1::Result* const result = response->mutable_results(i);
    if (entry) Conclude(entry.mapped(), StatusOf(*result), {.result = {response, result}});
  }
}

void Dispatcher::OnEnd(Link& link) {
  for (const auto& [index, call] : std::exchange(link.unanswered, {}))
    Conclude(call, link.Ending(call->writes));
}

void Dispatcher::OnRefused(const absl::Status& why) {
  for (const CallPtr& call : CallsWhere([](const Call& each) { return !each.in_flight; }))
    Finish(call, why);
}

void Dispatcher::Flush() {
  if (order_.candidates.empty()) return;
  const std::shared_ptr<Link> link = connector_.current();
  if (link == nullptr && !calls_.empty()) connector_.Connect();
  if (link == nullptr || link->writing()) return;
  const TimePoint now = Clock::now();
  std::vector<CallPtr> gathered;
  while (!order_.candidates.empty()) {
    CallPtr call = std::move(order_.candidates.front());
    order_.candidates.pop_front();
    if (!Start(call, *link, now)) continue;
    link->Gathers(*call) ? gathered.push_back(std::move(call)) : SendAlone(call, link);
  }
  link->SendGathered(gathered, now);
}

bool Dispatcher::Start(const CallPtr& call, const Link& link, TimePoint now) {
  const void* const route = link.Gathers(*call) ? static_cast<const void*>(&link) : call.get();
  if (call->finished || call->in_flight || call->not_before || !order_.MayStart(*call, route))
    return false;
  if (call->deadline <= now) {
    Expire(call);
  } else if (call->tries > 0 && !call->blocks_caller && order_.IsOvertaken(*call)) {
    Finish(call, call->status);
  } else if (absl::Status size = link.CheckSize(*call); !size.ok()) {
    Finish(call, std::move(size));
  } else {
    order_.Start(*call, route);
    call->in_flight = true;
    ++call->tries;
  }
  return !call->finished;
}

void Dispatcher::SendAlone(const CallPtr& call, const std::shared_ptr<Link>& link) {
  ++(call->method == kLease ? link->streams : link->users);
  if (call->method == kLease) return Conclude(call, absl::OkStatus(), {.link = link});
  link->SendAlone(*call, [this, call, link](absl::Status status, grpc::ByteBuffer& response) {
    --link->users;
    Review(*link, call->finished ? absl::OkStatus() : status);
    if (!status.ok() || !call->method.empty())
      return Conclude(call, status, {.response = response});
    const auto batch = std::make_shared<v1::BatchResponse>(Parse<v1::BatchResponse>(response));
    if (batch->results().empty())
      return Conclude(
          call, Unanswered("CISTERN_UNREACHABLE", "Cistern's answer cannot be read", call->writes));
    Conclude(call, StatusOf(batch->results(0)), {.result = {batch, batch->mutable_results(0)}});
  });
}

void Dispatcher::Conclude(const CallPtr& call, absl::Status status, Answer answer) {
  if (call->finished) return;
  const bool again = MayRetry(status) &&
                     (call->tries < kMostTries || ErrorOf(status).retry_after > Duration::zero());
  const TimePoint time = again ? Clock::now() + PauseAfter(call->tries, status) : call->deadline;
  if (time >= call->deadline) {
    call->answer = std::move(answer);
    return Finish(call, std::move(status));
  }
  order_.PutBack(call);
  call->in_flight = false;
  call->status = std::move(status);
  call->not_before = time;
  loop_.WakeBy(time);
}

void Dispatcher::Finish(const CallPtr& call, absl::Status status) {
  if (call->in_flight) {
    order_.Land(*call, status.ok() || ErrorOf(status).may_have_applied);
  } else {
    order_.Remove(call);
  }
  bytes_ -= call->request.size();
  call->finished = true;
  call->status = std::move(status);
  loop_.Complete(call);
  calls_.erase(call);
  if (calls_.empty() && drained_) std::exchange(drained_, {})->set_value();
}

void Dispatcher::Abandon(const CallPtr& call, std::string_view reason, std::string_view message) {
  if (const auto rpc = call->rpc.lock()) rpc->TryCancel();
  Finish(call, Unanswered(reason, message, call->writes && call->in_flight));
}

void Dispatcher::Expire(const CallPtr& call) {
  const absl::Status& cause = connector_.failure().ok() ? call->status : connector_.failure();
  if (!cause.ok() && !call->in_flight) return Finish(call, cause);
  Abandon(call, "TIMEOUT", "Cistern gave no answer before the call's deadline");
}

void Dispatcher::Sweep() {
  const TimePoint now = Clock::now();
  const TimePoint soonest = now + std::chrono::milliseconds(5);  // A sweep visits every call.
  for (const CallPtr& call : CallsWhere([now](const Call& each) { return each.deadline <= now; }))
    Expire(call);
  for (const CallPtr& call : calls_) {
    if (call->not_before && call->not_before <= now) {
      call->not_before.reset();
      order_.candidates.push_back(call);
    }
    loop_.WakeBy(std::max(call->not_before.value_or(call->deadline), soonest));
  }
  std::erase_if(order_.candidates, [](const CallPtr& call) { return call->finished; });
  connector_.OnAlarm(now);
}

std::vector<CallPtr> Dispatcher::CallsWhere(absl::FunctionRef<bool(const Call&)> wanted) const {
  std::vector<CallPtr> chosen;
  for (const CallPtr& call : calls_) {
    if (wanted(*call)) chosen.push_back(call);
  }
  return chosen;
}

}  // namespace cistern::client::internal
