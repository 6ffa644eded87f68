#include "tests/faults/caller.h"

#include <array>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/support/service/multiplex_client.h"

namespace cistern::test {

std::string KeyFor(Event::Kind kind, const std::string& hash_tag) {
  constexpr std::array kUses = {"register", "register", "counter", "log", "scrap"};
  return absl::StrCat("{", hash_tag, "}", kUses.at(static_cast<std::size_t>(kind)));
}

void Caller::MakeCall() {
  constexpr std::array kCalls = {&Caller::CallSingle,  &Caller::CallSingle,     &Caller::CallSingle,
                                 &Caller::CallGetMany, &Caller::CallDeleteMany, &Caller::CallBatch,
                                 &Caller::CallStream,  &Caller::CallMultiplex};
  options_ = {};
  if (habits_.impatient && random_() % 10 == 0) {
    options_.deadline = std::chrono::milliseconds(1 + random_() % 20);
  }
  (this->*kCalls[random_() % kCalls.size()])();
}

const std::string& Caller::AnyTag() {
  return habits_.hash_tags[random_() % habits_.hash_tags.size()];
}

Event& Caller::Begin(Event::Kind kind, const std::string& hash_tag) {
  events_.push_back({.kind = kind,
                     .key = KeyFor(kind, hash_tag),
                     .tag = absl::StrCat(id_, "-", events_.size()),
                     .caller = id_,
                     .start = std::chrono::steady_clock::now()});
  return events_.back();
}

v1::Operation Caller::BeginOperation(const std::string& hash_tag) {
  const Event& event = Begin(static_cast<Event::Kind>(random_() % 4), hash_tag);
  v1::Operation operation;
  if (event.kind == Event::Kind::kGet) {
    operation.mutable_get()->set_key(event.key);
  } else if (event.kind == Event::Kind::kSet) {
    operation.mutable_set()->set_key(event.key);
    operation.mutable_set()->set_value(event.tag);
  } else if (event.kind == Event::Kind::kIncrement) {
    operation.mutable_increment()->set_key(event.key);
  } else {
    for (const std::string& arg : {std::string("RPUSH"), event.key, event.tag}) {
      operation.mutable_execute()->add_args(arg);
    }
  }
  return operation;
}

// Half the operations share a slot, so that their order is put to the test.
v1::BatchRequest Caller::BeginBatch(const std::string& favourite_tag) {
  v1::BatchRequest batch;
  for (int i = 0; i < 12; ++i) {
    *batch.add_operations() = BeginOperation(random_() % 2 == 0 ? favourite_tag : AnyTag());
  }
  return batch;
}

void Caller::CallSingle() {
  const v1::Operation operation = BeginOperation(AnyTag());
  v1::Result result;
  const auto call = [&](auto rpc, const auto& request, auto* response) {
    const auto outcome = client_.Call(rpc, request, options_);
    *response = outcome.response;
    End(outcome, result);
  };
  if (operation.has_get()) call(&CacheRpc::Get, operation.get(), result.mutable_get());
  if (operation.has_set()) call(&CacheRpc::Set, operation.set(), result.mutable_set());
  if (operation.has_increment()) {
    call(&CacheRpc::Increment, operation.increment(), result.mutable_increment());
  }
  if (operation.has_execute()) {
    call(&CacheRpc::Execute, operation.execute(), result.mutable_execute());
  }
}

void Caller::CallGetMany() {
  v1::GetManyRequest request;
  for (int i = 0; i < 8; ++i) request.add_keys(Begin(Event::Kind::kGet, AnyTag()).key);
  // In a slot that is moving, a key that does not exist makes Redis refuse to read both at once.
  request.add_keys(request.keys(0) + "-absent");
  const auto outcome = client_.Call(&CacheRpc::GetMany, request, options_);
  for (int i = 0; i < 8; ++i) {
    v1::Result result;
    if (outcome.ok()) *result.mutable_get() = outcome.response.results().at(i);
    End(outcome, result);
  }
}

void Caller::CallDeleteMany() {
  v1::DeleteManyRequest request;
  for (int i = 0; i < 4; ++i) request.add_keys(Begin(Event::Kind::kDelete, AnyTag()).key);
  request.add_keys(request.keys(0) + "-absent");
  const auto outcome = client_.Call(&CacheRpc::DeleteMany, request, options_);
  for (int i = 0; i < 4; ++i) End(outcome, {});
}

void Caller::CallBatch() {
  const v1::BatchRequest batch = BeginBatch(AnyTag());
  if (habits_.plant == Plant::kDoubleSend) client_.Call(&CacheRpc::Batch, batch, options_);
  auto outcome = client_.Call(&CacheRpc::Batch, batch, options_);
  if (habits_.plant == Plant::kSwappedReply && outcome.ok()) {
    outcome.response.mutable_results()->SwapElements(0, 1);
  }
  EndBatch(outcome, batch.operations_size());
}

void Caller::CallStream() {
  auto stream = client_.Open(&CacheRpc::BatchStream, options_);
  const std::string& favourite_tag = AnyTag();
  std::array<v1::BatchStreamRequest, 3> messages;
  for (v1::BatchStreamRequest& message : messages) {
    *message.mutable_operations() = BeginBatch(favourite_tag).operations();
  }
  for (const auto& message : messages) stream.Write(message);
  for (const auto& message : messages) EndBatch(stream.Read(), message.operations_size());
}

// An impatient caller gives its operations a timeout, and itself waits for their results.
void Caller::CallMultiplex() {
  const auto timeout = std::exchange(options_, {}).deadline;
  MultiplexClient stream(client_);
  const std::string& favourite_tag = AnyTag();
  std::array<v1::MultiplexRequest, 6> messages;
  for (v1::MultiplexRequest& message : messages) {
    for (int i = 0; i < 4; ++i)
      *message.add_operations() = BeginOperation(random_() % 2 == 0 ? favourite_tag : AnyTag());
    if (timeout < kPatience)
      message.mutable_timeout()->set_nanos(static_cast<int>(timeout.count()) * 1'000'000);
  }
  for (const auto& message : messages) stream.Send(message);
  for (std::uint64_t index = 0; ended_ < events_.size(); ++index) {
    const std::optional<v1::Result> result = stream.TryAwait(index);
    End(result ? CallStatus() : CallStatus(stream.Read()), result.value_or(v1::Result()));
  }
}

template <typename Response>
void Caller::EndBatch(const Outcome<Response>& outcome, int count) {
  for (int i = 0; i < count; ++i) {
    End(outcome, outcome.ok() ? outcome.response.results().at(i) : v1::Result());
  }
}

void Caller::End(const CallStatus& status, const v1::Result& result) {
  Event& event = events_[ended_++];
  event.end = std::chrono::steady_clock::now();
  if (status.ok() && !result.has_error()) {
    if (event.kind == Event::Kind::kGet) event.tag = result.get().value();
    event.number = event.kind == Event::Kind::kIncrement ? result.increment().value()
                                                         : result.execute().reply().integer();
    return;
  }
  const std::string& reason = status.ok() ? result.error().reason() : status.reason;
  event.error = reason + ": " + (status.ok() ? result.error().message() : status.message);
  if (reason.empty()) {
    event.fate = options_.deadline < kPatience ? Event::Fate::kUnknown : Event::Fate::kOverdue;
  } else {
    const bool may_have_applied =
        status.ok() ? result.error().may_have_applied() : status.may_have_applied;
    event.fate = may_have_applied ? Event::Fate::kUnknown : Event::Fate::kRefused;
  }
}

}  // namespace cistern::test
