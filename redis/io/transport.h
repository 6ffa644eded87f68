#ifndef CISTERN_REDIS_IO_TRANSPORT_H_
#define CISTERN_REDIS_IO_TRANSPORT_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <system_error>

#include "absl/functional/any_invocable.h"

namespace cistern::redis {

// A connected byte stream, plain or TLS. Used only on its loop, with at most one read and one write
// outstanding. It and the buffers must outlive them. Handlers never run inline.
class Transport {
 public:
  using Handler = absl::AnyInvocable<void(std::error_code, std::size_t)>;

  virtual ~Transport() = default;

  virtual void ReadSome(std::span<char> buffer, Handler done) = 0;
  virtual void WriteAll(std::string_view bytes, Handler done) = 0;
  // The socket's descriptor, if bytes may go to it as they are; empty under TLS. Valid until
  // Close().
  virtual std::optional<int> PlainSocket() = 0;
  // Whether the peer's close has arrived, though a read may not have reported it yet. Makes a
  // system call.
  virtual bool PeerHasClosed() = 0;
  // Fails what is outstanding.
  virtual void Close() = 0;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_TRANSPORT_H_
