#include "clients/cpp/src/link.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "clients/cpp/src/errors.h"

namespace cistern::client::internal {
namespace {

std::string PathOf(std::string_view method) {
  return "/cistern.v1.CacheService/" + std::string(method);
}

}  // namespace

Link::Link(Loop& loop, std::string address, std::string token,
           std::shared_ptr<grpc::Channel> channel, const std::string& cache)
    : loop_(loop),
      address_(std::move(address)),
      token_(std::move(token)),
      channel_(std::move(channel)) {
  v1::BatchRequest named;
  named.set_cache(cache);
  header_ = named.SerializeAsString();
}

void Link::Greet(Listener& listener) {
  listener_ = &listener;
  context_ = NewContext("");
  stream_ =
      grpc::GenericStub(channel_).PrepareCall(context_.get(), PathOf("Multiplex"), &loop_.queue());
  outgoing_.emplace_back();
  stream_->StartCall(loop_.Tag([self = shared_from_this()](bool ok) {
    self->may_write_ = ok;
    self->WriteNext();
    self->Read();
  }));
}

void Link::Read() {
  stream_->Read(&incoming_, loop_.Tag([this, self = shared_from_this()](bool ok) {
    if (!ok) {
      may_write_ = false;
      return stream_->Finish(&end_, loop_.Tag([self](bool) {
        self->ended_ = true;
        self->listener_->OnEnd(*self);
      }));
    }
    const auto response =
        std::make_shared<v1::MultiplexResponse>(Parse<v1::MultiplexResponse>(incoming_));
    silent_ticks_ = -1;
    if (response->has_limits()) {
      max_message_size_ = response->limits().max_message_size();
      gathered_bytes_ = std::min<std::size_t>(256 << 10, max_message_size_ / 2);
      gathered_calls_ = std::min<std::size_t>(
          max_message_size_ / 32, std::min(1024, response->limits().max_batch_operations()));
    }
    Read();
    listener_->OnResponse(*this, response);
  }));
}

void Link::Write(std::string message) {
  outgoing_.push_back(std::move(message));
  if (!writing_) WriteNext();
}

void Link::WriteNext() {
  writing_ = may_write_ && (closing_ || !outgoing_.empty());
  if (!writing_) return;
  void* const tag = loop_.Tag([self = shared_from_this()](bool ok) {
    self->may_write_ = self->may_write_ && ok;
    self->WriteNext();
  });
  if (outgoing_.empty()) {
    may_write_ = false;
    return stream_->WritesDone(tag);
  }
  stream_->Write(ToBuffer(outgoing_.front()), tag);
  outgoing_.pop_front();
}

void Link::SendGathered(std::span<const CallPtr> calls, TimePoint now) {
  while (!calls.empty()) {
    used_ = true;
    const Call& first = *calls.front();
    const Duration slack = (first.deadline - now) / 64;
    Duration left = Duration::max();
    std::string message = header_;
    std::size_t count = 0;
    for (const CallPtr& call : calls) {
      const bool fits =
          message.size() + call->request.size() <= gathered_bytes_ && count < gathered_calls_;
      const bool alike =
          call->trace == first.trace && abs(call->deadline - first.deadline) <= slack;
      if (count > 0 && !(fits && alike)) break;
      message += call->request;
      left = std::min(left, call->deadline - now);
      unanswered.emplace(next_index_++, call);
      ++count;
    }
    calls = calls.subspan(count);
    v1::MultiplexRequest rest;
    // A little less, so that Cistern's answer, which names the cause, comes in time.
    *rest.mutable_timeout() =
        ToWire(left - std::min<Duration>(left / 16, std::chrono::milliseconds(50)));
    rest.set_traceparent(first.trace);
    Write(message + rest.SerializeAsString());
  }
}

void Link::SendAlone(Call& call, ResponseCallback done) {
  struct Rpc {
    std::shared_ptr<grpc::ClientContext> context;
    std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader;
    grpc::ByteBuffer response;
    grpc::Status end;
  };
  const auto rpc = std::make_shared<Rpc>();
  call.rpc = rpc->context = NewContext(call.trace);
  rpc->context->set_deadline(std::chrono::system_clock::now() + (call.deadline - Clock::now()));
  rpc->reader = grpc::GenericStub(channel_).PrepareUnaryCall(
      rpc->context.get(), PathOf(call.method.empty() ? "Batch" : call.method),
      ToBuffer(header_ + call.request), &loop_.queue());
  rpc->reader->StartCall();
  rpc->reader->Finish(
      &rpc->response, &rpc->end,
      loop_.Tag([self = shared_from_this(), rpc, writes = call.writes,
                 done = std::move(done)](bool) mutable {
        done(rpc->end.ok() ? absl::OkStatus() : self->StatusOf(rpc->end, *rpc->context, writes),
             rpc->response);
      }));
}

std::shared_ptr<grpc::ClientContext> Link::NewContext(const std::string& trace) {
  auto context = std::make_shared<grpc::ClientContext>();
  if (!token_.empty()) context->AddMetadata("authorization", "Bearer " + token_);
  if (!trace.empty()) context->AddMetadata("traceparent", trace);
  contexts_.push_back(context);
  used_ = true;
  return context;
}

void Link::Tick() {
  std::erase_if(contexts_, [](const auto& context) { return context.expired(); });
  const bool busy =
      std::exchange(used_, false) || users + streams > 0 || !unanswered.empty() || closing_;
  if (ended_ || (silent_ticks_ < 0 && !busy)) return;
  if (++silent_ticks_ == 0 && !closing_) Write("");
}

void Link::EndIfIdle() {
  if (users > 0 || !unanswered.empty() || std::exchange(closing_, true)) return;
  if (!writing_) WriteNext();
}

void Link::Close() {
  for (const auto& weak : contexts_) {
    if (const auto context = weak.lock()) context->TryCancel();
  }
}

absl::Status Link::StatusOf(const grpc::Status& end, const grpc::ClientContext& context,
                            bool writes) const {
  return silent() ? Unanswered("CISTERN_UNREACHABLE", "Cistern at " + address_ + " does not answer",
                               writes)
                  : StatusOfRpc(end, context, address_, writes);
}

absl::Status Link::CheckSize(const Call& call) const {
  if (header_.size() + call.request.size() <= max_message_size_) return absl::OkStatus();
  return Failure("TOO_LARGE", absl::StrCat("the request is over Cistern's limit of ",
                                           max_message_size_, " bytes"));
}

}  // namespace cistern::client::internal
