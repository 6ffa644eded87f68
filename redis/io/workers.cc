#include "redis/io/workers.h"

#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <deque>
#include <map>
#include <utility>

#include "pool/mutex.h"

namespace cistern::redis {

class Workers::Queues {
 public:
  bool Add(const std::string& subject, Task task) {
    const MutexLock lock(mutex_);
    std::deque<Task>& queue = by_subject_[subject];
    if (queue.size() == kMaxTasksPerSubject) return false;
    queue.push_back(std::move(task));
    if (queue.size() == 1) Schedule(subject);
    return true;
  }

  void Stop() {
    threads_.stop();
    threads_.join();
  }

 private:
  void Schedule(const std::string& subject) {
    asio::post(threads_, [this, subject] {
      TakeFirst(subject)();
      Advance(subject);
    });
  }

  // Leaves an empty task in its place, which shows that the subject has a thread.
  Task TakeFirst(const std::string& subject) {
    const MutexLock lock(mutex_);
    return std::exchange(by_subject_[subject].front(), nullptr);
  }

  void Advance(const std::string& subject) {
    const MutexLock lock(mutex_);
    std::deque<Task>& queue = by_subject_[subject];
    queue.pop_front();
    if (!queue.empty()) return Schedule(subject);
    by_subject_.erase(subject);
  }

  Mutex mutex_;
  std::map<std::string, std::deque<Task>> by_subject_ ABSL_GUARDED_BY(mutex_);
  asio::thread_pool threads_{kThreads};
};

Workers::Workers() : queues_(std::make_unique<Queues>()) {}

Workers::~Workers() { Stop(); }

bool Workers::Post(const std::string& subject, Task task) {
  return queues_->Add(subject, std::move(task));
}

void Workers::Stop() { queues_->Stop(); }

}  // namespace cistern::redis
