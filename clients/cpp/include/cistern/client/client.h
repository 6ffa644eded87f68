#ifndef CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_CLIENT_H_
#define CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_CLIENT_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cistern/client/error.h"
#include "cistern/client/options.h"
#include "cistern/client/request.h"
#include "cistern/client/streams.h"
#include "cistern/client/values.h"

namespace cistern::client {

// The client for Cistern, which gives pooled access to Redis.
//
//   auto cache = cistern::client::Client::Make("127.0.0.1:50051", {.prefix = "shop:"}).value();
//   cache->Set("greeting", "hello", {.ttl = 60s}).Then([](absl::StatusOr<bool> stored) {});
//   absl::StatusOr<std::optional<std::string>> value = cache->Get("greeting").Wait();
//
// Thread-safe. Make one for the process: concurrent calls then share messages. ErrorOf() reads a
// failure. Methods that give no Request block, and fail if they are called from a callback.
class Client {
 public:
  using Loader = std::function<absl::StatusOr<Value>()>;

  // `address` is HOST:PORT or unix:PATH, or several with commas. It connects on first use.
  static absl::StatusOr<std::unique_ptr<Client>> Make(std::string_view address,
                                                      Options options = {});
  ~Client();

  // Waits for the calls that were made, and for background loads. Blocking commands and streams are
  // ended. The destructor does this too. Never from a callback.
  void Close();

  // The key as Redis has it, for Execute() and a borrowed connection.
  std::string Key(std::string_view key) const;

  Request<Value> Get(std::string_view key, bool bypass_near_cache = false);
  // False only if the condition did not hold.
  Request<bool> Set(std::string_view key, std::string_view value, const SetOptions& options = {});
  Request<bool> Delete(std::string_view key);
  Request<bool> Delete(std::string_view key, std::string_view if_equal);
  Request<Value> GetAndDelete(std::string_view key);
  Request<Value> GetAndExpire(std::string_view key, Duration ttl);
  Request<bool> Exists(std::string_view key);
  // These two say whether the key exists.
  Request<bool> Expire(std::string_view key, Duration ttl);
  Request<bool> Persist(std::string_view key);
  // Nothing if the key is absent, and kNever if it does not expire.
  Request<std::optional<Duration>> GetTtl(std::string_view key);
  // `ttl` applies if this creates the key.
  Request<std::int64_t> Increment(std::string_view key, std::int64_t delta = 1,
                                  std::optional<Duration> ttl = {});
  Request<std::optional<std::int64_t>> IncrementIfPresent(std::string_view key,
                                                          std::int64_t delta = 1);
  // Those of `fields` that exist, or all. `ttl` makes the key expire that long from now.
  Request<Entries> HashGet(std::string_view key, const Strings& fields = {},
                           std::optional<Duration> ttl = {});
  // The number of new fields.
  Request<std::int64_t> HashSet(std::string_view key, const Entries& entries,
                                const Expiry& expiry = {});
  Request<std::int64_t> HashDelete(std::string_view key, const Strings& fields);
  Request<std::int64_t> HashIncrement(std::string_view key, const std::string& field,
                                      std::int64_t delta = 1, const Expiry& expiry = {});
  // The number of new members.
  Request<std::int64_t> SortedSetAdd(std::string_view key, const std::vector<ScoredMember>& members,
                                     ScoreRule rule = ScoreRule::kAlways,
                                     const Expiry& expiry = {});
  Request<double> SortedSetIncrement(std::string_view key, const std::string& member,
                                     double delta = 1, const Expiry& expiry = {});
  Request<std::int64_t> SortedSetRemove(std::string_view key, const Strings& members);
  Request<std::vector<ScoredMember>> SortedSetRange(std::string_view key, const Range& range = {});
  Request<std::optional<Rank>> SortedSetRank(std::string_view key, const std::string& member,
                                             bool reverse = false);
  // These two cannot be in a batch.
  Request<std::vector<Value>> GetMany(const Strings& keys);
  Request<std::int64_t> DeleteMany(const Strings& keys);
  Request<Reply> RunScript(const std::string& name, const Strings& keys, const Strings& args = {});
  Request<Reply> Publish(std::string_view channel, const std::string& payload);
  // Any Redis command. It adds no prefix: see Key(). A block time adds to the default timeout.
  Request<Reply> Execute(const Strings& args);

  // Runs the batch as one transaction. Gives the number of its operations, or the first error.
  Request<std::size_t> Atomic(Batch batch);

  // The cached value, or else the loader's. One caller in all processes runs its loader, and gets
  // its status or exception unchanged; those who wait for that caller get LOAD_FAILED. With
  // `refresh_before`, a copy of the loader may run after this returns.
  absl::StatusOr<Value> GetOrLoad(std::string_view key, Loader loader, const LoadOptions& options);
  template <typename T>
  absl::StatusOr<T> GetOrLoad(std::string_view key, const Codec<T>& codec,
                              std::type_identity_t<std::function<absl::StatusOr<T>()>> loader,
                              const LoadOptions& options) {
    const auto load = [encode = codec.encode, loader]() -> absl::StatusOr<Value> {
      const absl::StatusOr<T> value = loader();
      return value.ok() ? absl::StatusOr<Value>(encode(*value)) : value.status();
    };
    const absl::StatusOr<Value> stored = GetOrLoad(key, load, options);
    return stored.ok() ? codec.decode(*stored) : stored.status();
  }

  // Visits the keys that match a Redis glob pattern, until that gives false. A key may repeat.
  absl::Status Scan(std::string_view match, absl::FunctionRef<bool(std::string_view)> visit);
  // Deletes the keys that match, and stops their loads. Gives their number.
  absl::StatusOr<std::int64_t> DeleteMatching(std::string_view match);
  // Returns once the subscription is in force.
  absl::StatusOr<std::unique_ptr<Subscription>> Subscribe(const Strings& channels,
                                                          const Strings& patterns = {});
  // In a cluster it goes to the key's primary or, if that is empty, to the first command's.
  absl::StatusOr<std::unique_ptr<Connection>> Borrow(std::string_view routing_key = {});

 private:
  explicit Client(std::shared_ptr<internal::Session> session);

  const std::shared_ptr<internal::Session> session_;  // With its subscriptions and connections.
};

}  // namespace cistern::client

#endif  // CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_CLIENT_H_
