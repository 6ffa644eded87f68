#include "tests/pool/fixture.h"

#include <utility>

namespace cistern::pool::test {

PoolTest::PoolTest() {
  factory_.on_call = [this](const FakeFactory::Call& call) -> std::optional<absl::Status> {
    const std::string step(call.step);
    std::string& text = calls_.emplace_back(step + " " + std::to_string(call.id));
    if (step == "destroy") text.append(" ").append(Name(*factory_.live.at(call.id)->destroyed));
    if (hold_.contains(step)) return std::nullopt;
    return fail_.contains(step) || fail_.contains(text) ? refused_ : absl::OkStatus();
  };
}

PoolTest::~PoolTest() {
  pool_.reset();
  EXPECT_THAT(factory_.live, IsEmpty());
  for (const Borrower& borrower : borrowers_) EXPECT_EQ(borrower.answers, 1);
}

void PoolTest::Start(const Options& options, const KeyTraits& traits) {
  pool_.emplace(&factory_, &clock_, options);
  for (const int key : {kA, kB, kC}) pool_->AddKey(key, traits);
}

Borrower& PoolTest::Borrow(int key, TimePoint deadline, Affinity affinity) {
  Borrower& borrower = borrowers_.emplace_back();
  const auto done = [&borrower](absl::StatusOr<Lease<Widget>> lease) {
    ++borrower.answers;
    borrower.status = lease.status();
    if (lease.ok()) borrower.lease = *std::move(lease);
  };
  borrower.ticket = pool_->Borrow(key, done, deadline, affinity);
  return borrower;
}

void PoolTest::AddIdle(int count, int key) {
  EXPECT_EQ(AddObjects(count, key).value_or(-1), count);
  calls_.clear();
}

absl::StatusOr<int> PoolTest::AddObjects(int count, int key) {
  const auto result = std::make_shared<absl::StatusOr<int>>(absl::UnknownError("not done yet"));
  pool_->AddObjects(key, count, [result](absl::StatusOr<int> added) { *result = added; });
  return *result;
}

EvictionResult PoolTest::Evict() {
  const auto result = std::make_shared<EvictionResult>(EvictionResult{.tested = -1});
  pool_->RunEviction([](int) { return true; }, [result](EvictionResult run) { *result = run; });
  return *result;
}

KeyStats PoolTest::Stats(int key) const {
  for (const WidgetPool::KeyInfo& info : pool_->Stats()) {
    if (info.key == key) return info.stats;
  }
  ADD_FAILURE() << "no key " << key;
  return {};
}

std::vector<ObjectId> PoolTest::IdleIds() const {
  std::vector<ObjectId> ids;
  for (const WidgetPool::ObjectInfo& object : pool_->ListObjects()) {
    if (object.state == ObjectState::kIdle) ids.push_back(object.id);
  }
  return ids;
}

std::vector<std::string> PoolTest::TakeCalls() { return std::exchange(calls_, {}); }

}  // namespace cistern::pool::test
