#ifndef CISTERN_CACHE_CALLS_PATTERN_DELETER_H_
#define CISTERN_CACHE_CALLS_PATTERN_DELETER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "base/call_context.h"
#include "cache/cache.h"
#include "cache/calls/scanner.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::cache {

// Deletes the keys that match a pattern, on every primary, a page at a time.
//
// It first drops the claims on all such keys. So a load that began earlier either stores nothing,
// or has stored its value before the scan for keys begins. If keys may have changed their server
// meanwhile, it starts again, a few times. For one Step() at a time.
class PatternDeleter {
 public:
  // NOT_ALLOWED or INVALID_REQUEST if the call must not run.
  static absl::Status Check(const Grant& grant, const v1::DeleteMatchingRequest& request);

  PatternDeleter(GrantPtr grant, std::string pattern)
      : grant_(std::move(grant)), pattern_(std::move(pattern)) {}

  // Does the next piece of the work. Keep the deleter alive until Done runs. A failure is final.
  void Step(const std::shared_ptr<CallContext>& call, Done done);

  bool finished() const { return stage_ == Stage::kFinished; }
  // How long to wait before the next step.
  Duration pause() const;
  std::int64_t deleted_count() const { return deleted_count_; }
  // What the caller is told if the work ends early with `cause`.
  absl::Status Interruption(const absl::Status& cause) const;

 private:
  enum class Stage { kFirstSurvey, kClaims, kKeys, kLastSurvey, kFinished };

  absl::Status TakeSurvey(const absl::StatusOr<std::string>& survey);
  void BeginScan(Stage stage);
  void DeletePage(const std::shared_ptr<CallContext>& call, Done done);
  absl::Status CountDeletions(const redis::CommandBatch& batch);
  void EndPage();

  const GrantPtr grant_;
  const std::string pattern_;
  Stage stage_ = Stage::kFirstSurvey;
  std::string first_survey_;
  int restarts_ = 0;
  std::shared_ptr<Scanner> scanner_;
  v1::ScanResponse page_;
  bool unlinks_ = true;  // Until Redis denies UNLINK.
  std::int64_t deleted_count_ = 0;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CALLS_PATTERN_DELETER_H_
