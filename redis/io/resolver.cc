#include "redis/io/resolver.h"

#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <map>
#include <utility>

#include "base/errors.h"
#include "pool/mutex.h"
#include "redis/io/system_error.h"

namespace cistern::redis {
namespace {

class SystemResolver final : public Resolver {
 public:
  void Resolve(const std::string& host, Callback done) override {
    MutexLock lock(mutex_);
    std::vector<Callback>& waiting = waiting_[host];
    if (waiting.size() == kMaxWaitingPerHost) {
      lock.Unlock();
      return done(absl::UnavailableError("earlier look-ups have not been answered"));
    }
    waiting.push_back(std::move(done));
    if (waiting.size() == 1) asio::post(threads_, [this, host] { LookUp(host); });
  }

 private:
  static constexpr std::size_t kThreads = 4;
  static constexpr std::size_t kMaxWaitingPerHost = 4096;

  void LookUp(const std::string& host) {
    std::error_code error;
    std::vector<std::string> found;
    asio::ip::tcp::resolver resolver(threads_);
    for (const auto& entry : resolver.resolve(host, "0", error)) {
      found.push_back(entry.endpoint().address().to_string());
    }
    absl::StatusOr<std::vector<std::string>> result = std::move(found);
    if (error)
      result = MakeError(Reason::kRedisUnreachable, CauseOfSystemError(error), error.message());

    MutexLock lock(mutex_);
    auto waiting = waiting_.extract(host);
    lock.Unlock();
    for (Callback& done : waiting.mapped()) done(result);
  }

  Mutex mutex_;
  std::map<std::string, std::vector<Callback>> waiting_ ABSL_GUARDED_BY(mutex_);
  asio::thread_pool threads_{kThreads};  // Last, so that it is joined first.
};

}  // namespace

std::unique_ptr<Resolver> MakeSystemResolver() { return std::make_unique<SystemResolver>(); }

}  // namespace cistern::redis
