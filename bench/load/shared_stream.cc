#include "bench/load/shared_stream.h"

#include <algorithm>
#include <utility>

#include "cli/rpc/channel.h"

namespace cistern::bench {

void SharedStream::Event::Proceed(bool ok) {
  Answered answered;
  std::unique_lock lock(stream.mutex_);
  (stream.*method)(ok, answered);
  stream.Advance();
  const auto on_closed =
      stream.stream_ == nullptr ? std::exchange(stream.on_closed_, nullptr) : nullptr;
  lock.unlock();
  for (const Message& message : answered) message.on_answer(message.outcomes);
  if (on_closed) on_closed();
}

void SharedStream::Send(const v1::MultiplexRequest& request, OnAnswer on_answer) {
  const std::lock_guard lock(mutex_);
  unsent_.push_back({&request, request.operations_size(), std::move(on_answer)});
  Advance();
}

void SharedStream::Close(std::function<void()> on_closed) {
  std::unique_lock lock(mutex_);
  if (stream_ == nullptr || on_closed_) {
    lock.unlock();
    return on_closed();
  }
  on_closed_ = std::move(on_closed);
  Advance();
}

void SharedStream::Advance() {
  if (stream_ == nullptr && unsent_.empty()) return;
  const bool opens = stream_ == nullptr;
  if (opens) {
    cli::PrepareContext(options_.endpoint, options_.duration + 2 * options_.timeout,
                        context_.emplace());
    // The headers leave with the first message, and starting puts nothing on the queue.
    context_->set_initial_metadata_corked(true);
    stream_ = stub_.AsyncMultiplex(&*context_, &queue_, nullptr);
    next_index_ = 0;
    writes_done_ = asked_to_reopen_ = finishing_ = false;
    reading_ = true;
  }
  if (writing_ || finishing_) return;
  if (!reading_) {
    finishing_ = true;
    stream_->Finish(&status_, static_cast<Proceeder*>(&finished_));
  } else if (!writes_done_ && (on_closed_ || asked_to_reopen_)) {
    writing_ = writes_done_ = true;
    stream_->WritesDone(static_cast<Proceeder*>(&written_));
  } else if (!writes_done_ && !unsent_.empty()) {
    writing_ = true;
    next_index_ += unsent_.front().unanswered;
    stream_->Write(*unsent_.front().request, static_cast<Proceeder*>(&written_));
    sent_.emplace(next_index_, std::move(unsent_.front()));
    unsent_.pop_front();
  }
  if (opens) stream_->Read(&response_, static_cast<Proceeder*>(&read_));
}

void SharedStream::OnWritten(bool ok, Answered& /*answered*/) {
  writing_ = false;
  writes_done_ |= !ok;
}

void SharedStream::OnRead(bool ok, Answered& answered) {
  reading_ = ok;
  if (!ok) return;
  asked_to_reopen_ |= response_.reopen();
  for (int i = 0; i < std::min(response_.results_size(), response_.indexes_size()); ++i) {
    const auto message = sent_.upper_bound(response_.indexes(i));
    if (message == sent_.end()) continue;
    message->second.outcomes.Count(response_.results(i));
    if (--message->second.unanswered == 0)
      answered.push_back(std::move(sent_.extract(message).mapped()));
  }
  stream_->Read(&response_, static_cast<Proceeder*>(&read_));
}

void SharedStream::OnFinished(bool /*ok*/, Answered& answered) {
  if (status_.ok()) status_ = {grpc::StatusCode::ABORTED, "the stream ended with no answer"};
  for (auto& [end, message] : std::exchange(sent_, {})) {
    message.outcomes.Fail(cli::DescribeFailure(options_.endpoint, *context_, status_),
                          message.unanswered);
    answered.push_back(std::move(message));
  }
  stream_.reset();
}

}  // namespace cistern::bench
