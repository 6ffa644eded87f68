#ifndef CISTERN_TESTS_SUPPORT_RELAY_H_
#define CISTERN_TESTS_SUPPORT_RELAY_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace cistern::test {

// A TCP relay from one loopback port to another, which makes network faults on demand. Each call
// has taken effect when it returns. Thread-safe.
//
// A `marker` narrows a fault to the connections whose recent requests contain that text, such as
// "SUBSCRIBE". Delay, Hold, Split and CutAfter also apply to connections opened later.
class Relay {
 public:
  enum Direction { kRequests, kReplies };

  explicit Relay(std::uint16_t target_port);
  ~Relay();

  std::uint16_t port() const;
  std::string address() const { return "127.0.0.1:" + std::to_string(port()); }
  std::string url() const { return "redis://" + address(); }

  // Sends new connections elsewhere; open ones stay.
  void Retarget(std::uint16_t target_port);

  // Passes each byte on `delay` after it came. Zero ends that.
  void Delay(Direction direction, std::chrono::milliseconds delay);
  // Keeps bytes back until Release.
  void Hold(Direction direction, const std::string& marker = "");
  void Release(Direction direction);
  // Passes bytes on in pieces of at most `size`, with a short pause after each. Zero ends that.
  void Split(Direction direction, std::size_t size);

  // Closes both ends of the open connections, and drops what was held.
  void Cut(const std::string& marker = "");
  // Passes on `size` more bytes, then cuts the connection that has more. Happens once.
  void CutAfter(Direction direction, std::size_t size);
  // Makes the open connections silent for good: neither bytes nor a close get through.
  void BlackHole(const std::string& marker = "");

  int accepted_count() const;
  // The connections whose client has not hung up or been cut.
  int open_count() const;
  // How often a client has begun to send, at the start of a connection or after a reply.
  int round_trip_count() const;
  // Whether `text` is among the bytes that lately came in on some connection, held or not.
  bool Saw(Direction direction, const std::string& text) const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_RELAY_H_
