#ifndef CISTERN_CACHE_MULTIPLEX_MULTIPLEXER_H_
#define CISTERN_CACHE_MULTIPLEX_MULTIPLEXER_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "cache/multiplex/backlog.h"
#include "cache/multiplex/key_order.h"
#include "cache/multiplex/round.h"
#include "pool/mutex.h"

namespace cistern::cache {

// Runs the operations of one Multiplex stream. Each gets exactly one result, as soon as its round
// is over or its timeout has passed. Any number of rounds are under way at once.
//
// All methods are for the stream's one thread.
class Multiplexer {
 public:
  // Where results go. Both methods are thread-safe.
  class Sink {
   public:
    virtual void Add(Answers answers) = 0;
    // Sends what was added, and has the stream's thread call Advance() soon.
    virtual void Flush() = 0;

   protected:
    ~Sink() = default;
  };

  explicit Multiplexer(Sink& sink) : sink_(sink) {}

  // Takes a message whose job has been admitted. Its operations are numbered from `first_index`.
  void Accept(std::unique_ptr<MultiplexMessage> owned, std::uint64_t first_index);
  // Notes the rounds that are over and the timeouts that have passed, and readies the operations
  // that waited for them.
  void Advance(TimePoint now);
  // Starts the operations that are ready. `owner` keeps this object and the sink alive.
  void StartRounds(const std::shared_ptr<void>& owner);
  // Nobody waits for any result. Call nothing else afterwards.
  void Abandon(Departure how);

  // The operations that StartRounds() would start.
  std::size_t ready() const { return ready_; }
  // Whether every result has been given to the sink.
  bool answered_all() const { return unanswered_ == 0; }
  // When Advance() must be called at the latest.
  TimePoint next_deadline() const;

 private:
  struct Flight;
  using Flights = std::list<Flight>;
  using FlightDeadlines = std::multimap<TimePoint, Flight*>;

  struct Flight {
    Flight(KeyOrder::RoundId id, const Step& first) : round(id, first) {}

    Round round;
    std::optional<FlightDeadlines::iterator> timer;
    bool timed_out = false;
  };

  // False if the step must wait.
  bool TryJoin(Step& step, TimePoint now);
  void Wait(Step& step);
  void Finish(Step& step);
  void CollectRounds();
  void TimeOutRounds(TimePoint now);
  void TimeOutWaitingSteps(TimePoint now);
  void ReviewWaitingSteps(TimePoint now);

  Sink& sink_;
  KeyOrder order_;
  Backlog backlog_;
  std::list<std::unique_ptr<MultiplexMessage>> messages_;
  Flights open_;  // Not yet started.
  Flights started_;
  FlightDeadlines round_deadlines_;
  Step::Deadlines step_deadlines_;
  std::uint64_t message_count_ = 0;
  KeyOrder::RoundId round_count_ = 0;
  std::size_t ready_ = 0;
  std::size_t unanswered_ = 0;

  Mutex mutex_;
  std::vector<Flights::iterator> over_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_MULTIPLEX_MULTIPLEXER_H_
