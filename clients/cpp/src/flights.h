#ifndef CISTERN_CLIENTS_CPP_SRC_FLIGHTS_H_
#define CISTERN_CLIENTS_CPP_SRC_FLIGHTS_H_

#include <array>
#include <cstddef>
#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "cistern/client/options.h"
#include "cistern/client/values.h"
#include "clients/cpp/src/call.h"

namespace cistern::client::internal {

// The requests for a value that later callers may join, and the loads in the background.
// Thread-safe.
class Flights {
 public:
  struct Flight {
    TimePoint start = Clock::now();
    std::promise<absl::StatusOr<Value>> promise;
    std::shared_future<absl::StatusOr<Value>> outcome = promise.get_future();
  };

  explicit Flights(Duration load_timeout) : load_timeout_(load_timeout) {}

  // The key's flight, and whether the caller must lead it and then Land() it. One that is overdue
  // may hang, and is replaced.
  std::pair<std::shared_ptr<Flight>, bool> Join(const std::string& key, bool strict) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Flight>& flight = tables_[strict ? 1 : 0][key];
    const bool leads = flight == nullptr || Clock::now() - flight->start >= load_timeout_;
    if (leads) flight = std::make_shared<Flight>();
    return {flight, leads};
  }

  void Land(const std::string& key, Flight& flight, absl::StatusOr<Value> outcome) {
    const std::scoped_lock lock(mutex_);
    for (Table& table : tables_) {
      const auto entry = table.find(key);
      if (entry != table.end() && entry->second.get() == &flight) table.erase(entry);
    }
    flight.promise.set_value(std::move(outcome));
  }

  void Forget(const Strings& keys) {
    const std::scoped_lock lock(mutex_);
    for (Table& table : tables_) {
      for (const std::string& key : keys) table.erase(key);
    }
  }
  void ForgetAll() {
    const std::scoped_lock lock(mutex_);
    for (Table& table : tables_) table.clear();
  }

  // False if too many are under way.
  bool TryInBackground(std::function<void()> work) {
    constexpr std::size_t kMost = 32;
    const std::scoped_lock lock(mutex_);
    background_.remove_if([](const auto& each) {
      return each.wait_for(Duration::zero()) == std::future_status::ready;
    });
    if (background_.size() >= kMost) return false;
    background_.push_back(std::async(std::launch::async, std::move(work)));
    return true;
  }
  void AwaitBackground() {
    std::list<std::future<void>> awaited;  // Its destructor waits, after the lock is released.
    const std::scoped_lock lock(mutex_);
    awaited.swap(background_);
  }

 private:
  using Table = absl::flat_hash_map<std::string, std::shared_ptr<Flight>>;

  const Duration load_timeout_;
  std::mutex mutex_;
  std::array<Table, 2> tables_;  // By `fail_if_unreachable`, so that each caller's own decides.
  std::list<std::future<void>> background_;
};

}  // namespace cistern::client::internal

#endif  // CISTERN_CLIENTS_CPP_SRC_FLIGHTS_H_
