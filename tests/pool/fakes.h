#ifndef CISTERN_TESTS_POOL_FAKES_H_
#define CISTERN_TESTS_POOL_FAKES_H_

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "pool/keyed_pool.h"

namespace cistern::pool::test {

struct Widget {
  int key;
  ObjectId id;
  bool broken = false;
  std::optional<DestroyReason> destroyed;
  Affinity affinity = kNoAffinity;
};

using WidgetPool = KeyedPool<int, Widget>;

// Time that moves only when told to. For one thread.
class FakeClock : public Clock {
 public:
  TimePoint Now() const override { return now_; }
  void WakeAt(TimePoint when) override { wake_at_ = when; }

  // Ticks the pool at exactly the times that it asked for, and at no other.
  void Advance(WidgetPool& pool, Duration span) {
    const TimePoint end = now_ + span;
    while (wake_at_ <= end) {
      now_ = std::exchange(wake_at_, kNever);
      pool.Tick();
    }
    now_ = end;
  }

 private:
  TimePoint now_{std::chrono::hours(1)};
  TimePoint wake_at_ = kNever;
};

// A factory whose steps end when and how a test says. For one thread.
class FakeFactory : public Factory<int, Widget> {
 public:
  struct Call {
    std::string_view step;  // "make", "activate", "validate", "passivate" or "destroy".
    int key;
    ObjectId id;
  };
  struct Held {
    Call call;
    StepCallback done;
  };

  void Make(const int& key, ObjectId id, MakeCallback done) override {
    MakeFor(key, id, kNoAffinity, std::move(done));
  }
  void MakeFor(const int& key, ObjectId id, Affinity affinity, MakeCallback done) override {
    Run({"make", key, id}, [=, this, done = std::move(done)](absl::Status status) mutable {
      if (!status.ok()) return done(std::move(status));
      done(live[id] = std::make_shared<Widget>(
               Widget{.key = key, .id = id, .broken = makes_broken, .affinity = affinity}));
    });
  }
  void Activate(const int& key, const std::shared_ptr<Widget>& widget, StepCallback done) override {
    Run({"activate", key, widget->id}, std::move(done));
  }
  void Validate(const int& key, const std::shared_ptr<Widget>& widget, StepCallback done) override {
    Run({"validate", key, widget->id}, std::move(done));
  }
  void Passivate(const int& key, const std::shared_ptr<Widget>& widget,
                 StepCallback done) override {
    Run({"passivate", key, widget->id}, std::move(done));
  }
  void Destroy(const int& key, std::shared_ptr<Widget> widget, DestroyReason reason) override {
    widget->destroyed = reason;
    on_call({"destroy", key, widget->id});
    live.erase(widget->id);
  }
  bool IsBroken(const Widget& widget) override { return widget.broken; }
  bool NeedsActivate(const Widget&) override { return needs_steps; }
  bool NeedsPassivate(const Widget&) override { return needs_steps; }
  Affinity AffinityOf(const Widget& widget) override { return widget.affinity; }

  // Ends a held step.
  void Finish(absl::Status status = absl::OkStatus(), size_t index = 0) {
    StepCallback done = std::move(held.at(index).done);
    held.erase(held.begin() + static_cast<std::ptrdiff_t>(index));
    done(std::move(status));
  }

  // Yields the step's outcome, or nothing to hold it until Finish().
  std::function<std::optional<absl::Status>(const Call&)> on_call;
  bool needs_steps = true;
  bool makes_broken = false;
  std::vector<Held> held;
  std::map<ObjectId, std::shared_ptr<Widget>> live;

 private:
  void Run(const Call& call, StepCallback done) {
    if (std::optional<absl::Status> status = on_call(call)) return done(*std::move(status));
    held.push_back({call, std::move(done)});
  }
};

}  // namespace cistern::pool::test

#endif  // CISTERN_TESTS_POOL_FAKES_H_
