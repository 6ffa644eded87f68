// Runs the scripts of differential.py on KeyedPool, as ScriptDriver.java does on commons-pool2.

#include <algorithm>
#include <chrono>
#include <iostream>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tests/pool/fakes.h"

namespace cistern::pool::test {
namespace {

constexpr int kKeyCount = 3;

Options ReadOptions(std::istream& words) {
  Options options = {.block_when_exhausted = false,
                     .time_between_eviction_runs = kOff,
                     .max_lifetime = kOff,
                     .remove_abandoned_on_borrow = false};
  std::string name;
  for (int value = 0; words >> name >> value;) {
    const auto& member = std::ranges::find(OptionFields(), name, &OptionField::name)->member;
    if (const auto* count = std::get_if<int Options::*>(&member)) options.** count = value;
    if (const auto* flag = std::get_if<bool Options::*>(&member)) options.** flag = value != 0;
    if (const auto* span = std::get_if<Duration Options::*>(&member)) {
      options.** span = std::chrono::milliseconds(value);
    }
  }
  return options;
}

class Script {
 public:
  explicit Script(const Options& options) : pool_(&factory_, &clock_, options) {
    factory_.on_call = [this](const FakeFactory::Call& call) { return OnCall(call); };
    for (int key = 0; key < kKeyCount; ++key) pool_.AddKey(key, {.reclaims_abandoned = true});
  }

  std::string Run(const std::string& verb, std::istream& words) {
    int number = 0;
    words >> number >> faulty_step_ >> faulty_key_;
    // Also outlasts any back-off.
    clock_.Advance(pool_, std::chrono::seconds(verb == "wait" ? number : 1));
    if (verb == "borrow") return Borrow(number);
    if (verb == "add") pool_.AddObjects(number, 1, [](absl::StatusOr<int>) {});
    if (verb == "evict") pool_.RunEviction([](int) { return true; }, [](EvictionResult) {});
    if (verb == "clear" && pool_.Stats()[number].stats.active == 0) pool_.Clear(number);
    if (leases_.empty()) return "-";
    const auto lease = leases_.begin() + number % std::ssize(leases_);
    if (verb == "use") lease->MarkUsed();
    if (verb == "invalidate") std::move(*lease).Invalidate();
    if (verb == "invalidate" || verb == "return") leases_.erase(lease);
    return "-";
  }

  void Report(const std::string& result) {
    std::cout << result << '|' << std::exchange(calls_, "") << '|';
    KeyStats total;
    for (const auto& [key, stats] : pool_.Stats()) {
      std::cout << stats.active << '+' << stats.idle << ' ';
      total += stats;
    }
    std::cout << total.created_count << ' ' << total.destroyed_count << ' ' << total.borrowed_count
              << ' ' << total.returned_count << ' ' << total.destroyed_by_evictor_count << ' '
              << total.destroyed_by_borrow_validation_count << '\n';
  }

 private:
  std::string Borrow(int key) {
    std::string result;
    pool_.Borrow(key, [&](absl::StatusOr<Lease<Widget>> lease) {
      if (lease.ok()) {
        result = names_[leases_.emplace_back(*std::move(lease)).id()];
      } else {
        result = FailureOf(lease.status()) == Failure::kExhausted ? "exhausted" : "failed";
      }
    });
    return result;
  }

  absl::Status OnCall(const FakeFactory::Call& call) {
    std::string step(call.step);
    if (step == "make") {
      names_[call.id] = std::to_string(call.key) + "." + std::to_string(++makes_[call.key]);
    }
    if (step == "activate") activated_.insert(call.id);
    if (step == "destroy" && factory_.live[call.id]->destroyed == DestroyReason::kAbandoned) {
      step = "abandon";
    }
    calls_ += names_[call.id] + ":" + step + " ";
    if (step != faulty_step_ || call.key != faulty_key_ ||
        (step != "make" && !activated_.contains(call.id))) {
      return absl::OkStatus();
    }
    faulty_step_.clear();
    return absl::InternalError("fault");
  }

  std::string calls_;
  std::string faulty_step_;
  int faulty_key_ = 0;
  std::map<int, int> makes_;
  std::map<ObjectId, std::string> names_;
  std::set<ObjectId> activated_;
  FakeClock clock_;
  FakeFactory factory_;
  WidgetPool pool_;
  std::vector<Lease<Widget>> leases_;
};

}  // namespace
}  // namespace cistern::pool::test

int main() {
  std::optional<cistern::pool::test::Script> script;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    std::string verb;
    words >> verb;
    if (verb == "pool") script.emplace(cistern::pool::test::ReadOptions(words));
    script->Report(verb == "pool" ? "-" : script->Run(verb, words));
  }
}
