#ifndef CISTERN_TESTS_FAULTS_CALLER_H_
#define CISTERN_TESTS_FAULTS_CALLER_H_

#include <random>
#include <string>
#include <vector>

#include "tests/faults/history.h"
#include "tests/support/service/client.h"

namespace cistern::test {

// A fault put between the callers and Cistern, which the checker must find.
enum class Plant { kNone, kDoubleSend, kSwappedReply };

struct Habits {
  std::vector<std::string> hash_tags;  // Each stands for a few keys.
  bool impatient = false;              // Gives some calls a deadline that they may well miss.
  Plant plant = Plant::kNone;
};

// The key that operations of `kind` use in one slot.
std::string KeyFor(Event::Kind kind, const std::string& hash_tag);

// Makes random calls of every shape, one at a time, and records what came of each operation.
class Caller {
 public:
  // `client` and `habits` must outlive it.
  Caller(const Client& client, const Habits& habits, int id, unsigned seed)
      : client_(client), habits_(habits), id_(id), random_(seed) {}

  void MakeCall();
  const std::vector<Event>& events() const { return events_; }

 private:
  Event& Begin(Event::Kind kind, const std::string& hash_tag);
  v1::Operation BeginOperation(const std::string& hash_tag);
  v1::BatchRequest BeginBatch(const std::string& favourite_tag);
  const std::string& AnyTag();

  void CallSingle();
  void CallGetMany();
  void CallDeleteMany();
  void CallBatch();
  void CallStream();
  void CallMultiplex();

  // Each ends the oldest open events.
  void End(const CallStatus& status, const v1::Result& result);
  template <typename Response>
  void EndBatch(const Outcome<Response>& outcome, int count);

  const Client& client_;
  const Habits& habits_;
  const int id_;
  std::mt19937 random_;
  CallOptions options_;  // Of the present call.
  std::vector<Event> events_;
  std::size_t ended_ = 0;
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_FAULTS_CALLER_H_
