#ifndef CISTERN_SERVICE_RPC_PAYLOAD_H_
#define CISTERN_SERVICE_RPC_PAYLOAD_H_

#include <google/protobuf/io/zero_copy_stream.h>
#include <google/protobuf/message.h>

#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace cistern::service::rpc {

// What one request may hold. A reload changes them under running calls.
struct MessageLimits {
  std::atomic<std::size_t> max_bytes = std::size_t{1} << 20;
  // At any depth. Two bytes on the wire can take a hundred once they are parsed.
  std::atomic<std::size_t> max_fields = std::size_t{1} << 19;
};

// A request as it arrived. Valid only until the handler that was given it returns.
class Payload {
 public:
  // What can be learnt of a request without copying it.
  struct Outline {
    absl::Status status;  // TOO_LARGE or INVALID_REQUEST if it must not be parsed.
    // These two are filled as far as the bytes can be read, whatever the status.
    std::string first_field;         // The start of field 1, a string.
    std::size_t second_fields = 0;   // How often field 2 occurs.
    bool whole = false;              // They could be read to their end.
    std::size_t counted_fields = 0;  // At any depth; 0 in a request of up to 256 KiB.
  };

  Payload(const Payload&) = delete;
  Payload& operator=(const Payload&) = delete;

  std::size_t size() const { return size_; }
  Outline Survey(const google::protobuf::Descriptor& type) const;

  // Survey() and Parse().
  absl::Status ParseInto(google::protobuf::Message& message) const;
  // INVALID_REQUEST if it cannot. REQUIRES: Survey() found nothing wrong.
  absl::Status Parse(google::protobuf::Message& message) const;
  // The same, but of a small request it parses only the bytes that `skim` gives back.
  absl::Status Parse(google::protobuf::Message& message,
                     absl::FunctionRef<std::string(std::string_view)> skim) const;

 protected:
  using Reader = absl::FunctionRef<bool(google::protobuf::io::ZeroCopyInputStream&)>;

  Payload(std::size_t size, const MessageLimits& limits) : size_(size), limits_(limits) {}
  ~Payload() = default;

  // All the bytes in one piece, which may take a copy. They live as long as the payload.
  virtual std::string_view Joined() const = 0;
  // Gives `reader` the bytes from their start, and returns its result.
  virtual bool Read(Reader reader) const = 0;

 private:
  template <typename Scanner>
  bool Scan(Scanner scanner) const;

  const std::size_t size_;
  const MessageLimits& limits_;
};

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_PAYLOAD_H_
