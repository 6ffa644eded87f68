#ifndef CISTERN_CLIENTS_CPP_SRC_SESSION_H_
#define CISTERN_CLIENTS_CPP_SRC_SESSION_H_

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_replace.h"
#include "clients/cpp/src/dispatcher.h"
#include "clients/cpp/src/flights.h"

namespace cistern::client::internal {

// All that a client is. Thread-safe.
class Session {
 public:
  explicit Session(Settings checked) : settings(std::move(checked)) {}

  std::string Key(std::string_view key) const { return std::string(settings.prefix).append(key); }
  std::string Pattern(std::string_view match) const {
    return absl::StrReplaceAll(
               settings.prefix,
               {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}, {"]", "\\]"}})
        .append(match);
  }

  const Settings settings;
  Dispatcher dispatcher{settings};
  Flights flights{settings.load_timeout};
  std::once_flag closing;
};

enum Nature : bool { kReads, kWrites };

// A request in the making.
class Draft {
 public:
  explicit Draft(Session& session) : session_(session) {}

  Call& call() { return *call_; }
  v1::Operation& operation() { return operation_; }
  const std::string& AddKey(std::string key) { return call_->keys.emplace_back(std::move(key)); }

  template <typename Fields>
  Fields& OnKey(std::string_view key, Fields* (v1::Operation::*kind)()) {
    Fields& fields = *(operation_.*kind)();
    fields.set_key(AddKey(session_.Key(key)));
    return fields;
  }

  // For the operation.
  template <typename T>
  Request<T> Make(Nature nature, typename Request<T>::Decode decode) {
    v1::BatchRequest batch;
    batch.add_operations()->Swap(&operation_);
    return MakeAlone<T>("", batch, nature, std::move(decode));
  }

  // For a unary call. `request` follows what the call's own holds.
  template <typename T>
  Request<T> MakeAlone(std::string_view method, const google::protobuf::Message& request,
                       Nature nature, typename Request<T>::Decode decode) {
    call_->method = method;
    call_->request += request.SerializeAsString();
    call_->writes = nature == kWrites;
    std::ranges::sort(call_->keys);
    call_->keys.erase(std::ranges::unique(call_->keys).begin(), call_->keys.end());
    return {Unsent(session_, std::move(call_)), std::move(decode)};
  }

 private:
  Session& session_;
  CallPtr call_ = std::make_shared<Call>();
  v1::Operation operation_;
};

}  // namespace cistern::client::internal

#endif  // CISTERN_CLIENTS_CPP_SRC_SESSION_H_
