#ifndef CISTERN_TESTS_END_TO_END_RUNNING_CROWD_H_
#define CISTERN_TESTS_END_TO_END_RUNNING_CROWD_H_

#include <grpcpp/generic/generic_stub.h>

#include <atomic>
#include <chrono>
#include <deque>
#include <future>
#include <map>
#include <memory>
#include <string>

#include "tests/support/service/client.h"
#include "tests/support/threads.h"

namespace cistern::test {

// Many calls of one kind on one connection, which need no thread each. Those still open are
// cancelled on destruction.
class Crowd {
 public:
  struct Habits {
    int calls = 1;
    int messages = 1;    // That each sends. With none, it sends only its headers.
    bool closes = true;  // Its side, after the messages.
    bool reads = true;
    std::chrono::milliseconds deadline = 4 * kPatience;
  };
  // Calls by outcome: "ok", a reason, "left", or gRPC's message if it gave no reason.
  using Outcomes = std::map<std::string, int>;

  Crowd(const Client& client, const std::string& rpc, const std::string& request, Habits habits)
      : habits_(habits), slice_(request), members_(habits.calls) {
    grpc::GenericStub stub(client.channel());
    for (Member& member : members_) {
      member.context.set_deadline(std::chrono::system_clock::now() + habits.deadline);
      member.stream = stub.PrepareCall(&member.context, "/cistern.v1.CacheService/" + rpc, &queue_);
      member.stream->StartCall(&member.writer);
    }
    outcomes_ = InBackground([this] { return Drive(); }).share();
  }
  ~Crowd() {
    Cancel();
    outcomes_.wait();
  }

  void Cancel() {
    for (Member& member : members_) member.context.TryCancel();
  }
  int ended() const { return ended_; }
  int responses() const { return responses_; }
  bool over() const { return ended_ == habits_.calls; }
  const Outcomes& Wait() const { return outcomes_.get(); }

 private:
  struct Member;
  struct Tag {
    Member* member;
  };
  struct Member {
    grpc::ClientContext context;
    std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream;
    Tag writer{this};
    Tag reader{this};
    Tag finisher{this};
    int writes = 0;
    grpc::ByteBuffer response;
    grpc::Status status;
  };

  Outcomes Drive() {
    Outcomes outcomes;
    void* tag = nullptr;
    bool ok = false;
    for (pending_ = habits_.calls; pending_ > 0 && queue_.Next(&tag, &ok); --pending_) {
      Member& member = *static_cast<Tag*>(tag)->member;
      if (tag == &member.finisher) {
        ++outcomes[Describe(StatusOf(member.status, member.context))];
        ++ended_;
      } else if (tag == &member.reader) {
        responses_ += ok ? 1 : 0;
        Listen(member, ok);
      } else {
        if (member.writes == 0) Listen(member, ok && habits_.reads);
        if (ok) Speak(member);
      }
    }
    return outcomes;
  }

  void Listen(Member& member, bool reads) {
    ++pending_;
    member.response.Clear();
    reads ? member.stream->Read(&member.response, &member.reader)
          : member.stream->Finish(&member.status, &member.finisher);
  }

  void Speak(Member& member) {
    const int written = member.writes++;
    if (written > habits_.messages || (written == habits_.messages && !habits_.closes)) return;
    ++pending_;
    written < habits_.messages ? member.stream->Write(grpc::ByteBuffer(&slice_, 1), &member.writer)
                               : member.stream->WritesDone(&member.writer);
  }

  static std::string Describe(const CallStatus& status) {
    if (status.ok()) return "ok";
    if (!status.reason.empty()) return status.reason;
    const bool left = status.code == grpc::DEADLINE_EXCEEDED || status.code == grpc::CANCELLED;
    return left ? "left" : status.message;
  }

  const Habits habits_;
  const grpc::Slice slice_;
  grpc::CompletionQueue queue_;
  std::deque<Member> members_;
  int pending_ = 0;  // Tags that the queue has yet to give back.
  std::atomic<int> ended_ = 0;
  std::atomic<int> responses_ = 0;
  std::shared_future<Outcomes> outcomes_;
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_END_TO_END_RUNNING_CROWD_H_
