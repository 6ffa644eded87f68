#ifndef CISTERN_TESTS_ROUTING_MODEL_PIPELINE_H_
#define CISTERN_TESTS_ROUTING_MODEL_PIPELINE_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "redis/pooling/pipeline_machine.h"

namespace cistern::redis::test {

// The way to one node: the real PipelineMachine, driven against a model of the pool and of a
// connection. Nothing moves but by its methods, each of which does nothing if nothing is due.
class ModelPipeline {
 public:
  // The far end, and the observer of the wire.
  class Server {
   public:
    virtual ~Server() = default;
    virtual void OnSent(const CommandBatch& batch, std::uint32_t index) = 0;
    virtual Reply Execute(int node, const CommandBatch& batch, std::uint32_t index) = 0;
    virtual void OnReplyRead(const CommandBatch& batch, std::uint32_t index) = 0;
  };

  // Mistakes that a connection could make, for the checker to find.
  enum class Bug { kNone, kForgetsWhatItSent, kSendsBackwards, kSwapsReplies, kLosesAnExchange };

  ModelPipeline(int node, Server& server, const TimePoint& now, Bug bug)
      : node_(node), server_(server), now_(now), bug_(bug) {}

  void Submit(Exchange exchange) { Perform(machine_.Submit(std::move(exchange), now_)); }

  // The pool answers the borrow, with a connection if `status` is OK.
  void EndBorrow(const absl::Status& status);
  // The loop runs the scheduled write, or a sweep that is due.
  void RunTasks(bool suspended);
  // These move one command on: to the wire, through the server, and back.
  void WriteOne();
  void ExecuteOne();
  void ReadOne();
  // Closes the connection, with all that is in flight.
  void Cut(const absl::Status& cause);

  // The server has run or refused some of an exchange, but not all.
  bool mid_exchange() const;
  bool idle() const { return machine_.idle() && flights_.empty(); }

 private:
  struct Flight {
    Exchange exchange;
    // Positions in the exchange, each at most the one before.
    std::size_t written = 0;
    std::size_t executed = 0;
    std::size_t read = 0;
  };

  void Perform(PipelineMachine::Actions actions);
  void End(Exchange exchange);

  const int node_;
  Server& server_;
  const TimePoint& now_;
  const Bug bug_;

  PipelineMachine machine_;
  bool borrowing_ = false;
  bool borrow_cancelled_ = false;
  bool write_scheduled_ = false;
  TimePoint sweep_at_ = kNever;
  std::optional<absl::Status> connection_;  // Empty without a lease; once closed, the cause.
  std::deque<Flight> flights_;
  std::deque<Reply> replies_;  // On their way back.
};

}  // namespace cistern::redis::test

#endif  // CISTERN_TESTS_ROUTING_MODEL_PIPELINE_H_
