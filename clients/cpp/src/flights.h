#ifndef CISTERN_CLIENTS_CPP_SRC_FLIGHTS_H_
#define CISTERN_CLIENTS_CPP_SRC_FLIGHTS_H_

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

namespace cistern::client::internal {

// The requests for a value that later callers may join, and the loads in the background.
// Thread-safe.
class Flights {
 public:
  struct Flight {
    std::promise<absl::StatusOr<Value>> promise;
    std::shared_future<absl::StatusOr<Value>> outcome = promise.get_future();
  };

  // The key's flight, and whether the caller must lead it and then Land() it.
  std::pair<std::shared_ptr<Flight>, bool> Join(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto [entry, is_new] = flights_.try_emplace(key);
    if (is_new) entry->second = std::make_shared<Flight>();
    return {entry->second, is_new};
  }

  void Land(const std::string& key, Flight& flight, absl::StatusOr<Value> outcome) {
    const std::scoped_lock lock(mutex_);
    const auto entry = flights_.find(key);
    if (entry != flights_.end() && entry->second.get() == &flight) flights_.erase(entry);
    flight.promise.set_value(std::move(outcome));
  }

  void Forget(const Strings& keys) {
    const std::scoped_lock lock(mutex_);
    for (const std::string& key : keys) flights_.erase(key);
  }
  void ForgetAll() {
    const std::scoped_lock lock(mutex_);
    flights_.clear();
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
  std::mutex mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<Flight>> flights_;
  std::list<std::future<void>> background_;
};

}  // namespace cistern::client::internal

#endif  // CISTERN_CLIENTS_CPP_SRC_FLIGHTS_H_
