#ifndef CISTERN_POOL_CORE_DRIVER_H_
#define CISTERN_POOL_CORE_DRIVER_H_

#include <memory>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "pool/factory.h"

namespace cistern::pool::core {

enum class Step { kActivate, kValidate, kPassivate };

using Made = absl::StatusOr<std::shared_ptr<void>>;

// A Factory without its types, so that the pool's logic is compiled only once.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual void Make(const void* key, ObjectId id, Affinity affinity,
                    absl::AnyInvocable<void(Made)> done) = 0;
  virtual void Run(Step step, const void* key, const std::shared_ptr<void>& object,
                   StepCallback done) = 0;
  virtual void Destroy(const void* key, const std::shared_ptr<void>& object,
                       DestroyReason reason) = 0;
  virtual bool IsBroken(const void* object) = 0;
  virtual bool Needs(Step step, const void* object) = 0;
  virtual Affinity AffinityOf(const void* object) = 0;
};

template <typename Key, typename Object>
class FactoryDriver final : public Driver {
 public:
  explicit FactoryDriver(Factory<Key, Object>* factory) : factory_(factory) {}

  void Make(const void* key, ObjectId id, Affinity affinity,
            absl::AnyInvocable<void(Made)> done) override {
    factory_->MakeFor(
        AsKey(key), id, affinity,
        [done = std::move(done)](absl::StatusOr<std::shared_ptr<Object>> made) mutable {
          done(std::move(made));
        });
  }

  void Run(Step step, const void* key, const std::shared_ptr<void>& object,
           StepCallback done) override {
    const auto typed = std::static_pointer_cast<Object>(object);
    switch (step) {
      case Step::kActivate:
        return factory_->Activate(AsKey(key), typed, std::move(done));
      case Step::kValidate:
        return factory_->Validate(AsKey(key), typed, std::move(done));
      case Step::kPassivate:
        return factory_->Passivate(AsKey(key), typed, std::move(done));
    }
  }

  void Destroy(const void* key, const std::shared_ptr<void>& object,
               DestroyReason reason) override {
    factory_->Destroy(AsKey(key), std::static_pointer_cast<Object>(object), reason);
  }

  bool IsBroken(const void* object) override { return factory_->IsBroken(AsObject(object)); }

  bool Needs(Step step, const void* object) override {
    if (step == Step::kActivate) return factory_->NeedsActivate(AsObject(object));
    return step == Step::kValidate || factory_->NeedsPassivate(AsObject(object));
  }

  Affinity AffinityOf(const void* object) override {
    return factory_->AffinityOf(AsObject(object));
  }

 private:
  static const Key& AsKey(const void* key) { return *static_cast<const Key*>(key); }
  static const Object& AsObject(const void* object) { return *static_cast<const Object*>(object); }

  Factory<Key, Object>* const factory_;
};

}  // namespace cistern::pool::core

#endif  // CISTERN_POOL_CORE_DRIVER_H_
