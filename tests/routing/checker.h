#ifndef CISTERN_TESTS_ROUTING_CHECKER_H_
#define CISTERN_TESTS_ROUTING_CHECKER_H_

#include <cstdint>
#include <string>
#include <vector>

namespace cistern::redis::test {

// What the model knows of one command of a batch.
struct ModelOperation {
  bool writes = false;
  unsigned keys = 0;         // A bit for each key that it names.
  bool prelude = false;      // It really touches another key, as the drop of a claim does.
  bool idle_script = false;  // It happens to write nothing, so a node that refuses writes runs it.
  bool wrong_type = false;   // A node that accepts it answers with an error.
};

// Judges one batch by what the nodes saw and what the caller got. It shares no code with routing.
class BatchChecker {
 public:
  struct Result {
    enum class Kind { kNone, kReply, kNotApplied, kMayHaveApplied };

    Kind kind = Kind::kNone;
    std::int64_t run = 0;  // Of a reply: the stamp of the run that made it.
  };

  explicit BatchChecker(std::vector<ModelOperation> operations);

  void OnSent(int index);
  // Cistern has read a node's refusal to run it.
  void OnRefusalRead(int index);
  // `stamp` is above 0, and rises with every run on any node.
  void OnRan(int index, std::int64_t stamp);
  void OnFinished(const std::vector<Result>& results);

  const ModelOperation& operation(int index) const { return operations_.at(index); }
  // The first thing that was wrong, or empty.
  const std::string& violation() const { return violation_; }

 private:
  struct History {
    bool may_be_running = false;
    std::vector<std::int64_t> runs;
  };

  bool MustPrecede(int earlier, int later) const;
  // The stamp of the run that the caller has to reckon with; 0 for none.
  std::int64_t EffectiveRun(int index, const Result& result) const;
  void Require(bool holds, int index, const char* otherwise);

  std::vector<ModelOperation> operations_;
  std::vector<History> histories_;
  bool finished_ = false;
  std::string violation_;
};

}  // namespace cistern::redis::test

#endif  // CISTERN_TESTS_ROUTING_CHECKER_H_
