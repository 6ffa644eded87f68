#ifndef CISTERN_SERVICE_RPC_ENGINE_TAG_H_
#define CISTERN_SERVICE_RPC_ENGINE_TAG_H_

namespace cistern::service::rpc {

// What is put on a completion queue: a method to call with the operation's outcome.
class Tag {
 public:
  template <auto kMethod, typename Owner>
  static Tag Of(Owner* owner) {
    return Tag(owner, [](void* self, bool ok) { (static_cast<Owner*>(self)->*kMethod)(ok); });
  }
  void Run(bool ok) const { run_(owner_, ok); }

 private:
  Tag(void* owner, void (*run)(void*, bool)) : owner_(owner), run_(run) {}

  void* owner_;
  void (*run_)(void*, bool);
};

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_ENGINE_TAG_H_
