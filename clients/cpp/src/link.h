#ifndef CISTERN_CLIENTS_CPP_SRC_LINK_H_
#define CISTERN_CLIENTS_CPP_SRC_LINK_H_

#include <grpcpp/generic/generic_stub.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "clients/cpp/src/loop.h"

namespace cistern::client::internal {

// One connection to one replica, with its Multiplex stream. It needs the loop's lock.
class Link : public std::enable_shared_from_this<Link> {
 public:
  class Listener {
   public:
    virtual void OnResponse(Link& link, const std::shared_ptr<v1::MultiplexResponse>& response) = 0;
    virtual void OnEnd(Link& link) = 0;

   protected:
    ~Listener() = default;
  };
  using ResponseCallback = absl::AnyInvocable<void(const absl::Status&, grpc::ByteBuffer&)>;

  Link(Loop& loop, std::string address, std::string token, std::shared_ptr<grpc::Channel> channel,
       const std::string& cache);

  // Opens the stream, and asks for the limits.
  void Greet(Listener& listener);
  // A message has one timeout, so only calls with nearly the same deadline share it.
  void SendGathered(std::span<const CallPtr> calls, TimePoint now);
  void SendAlone(Call& call, ResponseCallback done);
  // For an RPC on channel(), which Close() will cancel.
  std::shared_ptr<grpc::ClientContext> NewContext(const std::string& trace);

  // Ticks are counted, not seconds, so that a pause of this process blames nobody.
  void Tick();
  void EndIfIdle();
  // Ends every call on it.
  void Close();

  absl::Status StatusOf(const grpc::Status& end, const grpc::ClientContext& context,
                        bool writes) const;
  // Why the stream ended, for one of its calls.
  absl::Status Ending(bool writes) const { return StatusOf(end_, *context_, writes); }

  const std::string& token() const { return token_; }
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  bool Gathers(const Call& call) const {
    return call.method.empty() && call.request.size() <= gathered_bytes_;
  }
  absl::Status CheckSize(const Call& call) const;
  // Calls that come meanwhile gather for the next message.
  bool writing() const { return writing_; }
  bool silent() const { return silent_ticks_ >= kPatienceTicks; }
  bool over() const { return silent() || (ended_ && users + streams == 0); }

  absl::flat_hash_map<std::uint64_t, CallPtr> unanswered;
  int users = 0;    // Calls of their own.
  int streams = 0;  // These keep the connection open, but not its Multiplex stream.

 private:
  static constexpr int kPatienceTicks = 4;

  void Read();
  void Write(std::string message);
  void WriteNext();

  Loop& loop_;
  const std::string address_;
  const std::string token_;
  const std::shared_ptr<grpc::Channel> channel_;
  std::string header_;
  Listener* listener_ = nullptr;
  std::vector<std::weak_ptr<grpc::ClientContext>> contexts_;
  std::shared_ptr<grpc::ClientContext> context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
  grpc::ByteBuffer incoming_;
  grpc::Status end_;
  std::deque<std::string> outgoing_;
  std::uint64_t next_index_ = 0;
  std::size_t max_message_size_ = 0;
  std::size_t gathered_bytes_ = 0;
  std::size_t gathered_calls_ = 0;
  int silent_ticks_ = 0;  // -1 while no sign of life is awaited.
  bool used_ = false;     // Since the last tick.
  bool writing_ = true;
  bool closing_ = false;
  bool may_write_ = true;
  bool ended_ = false;
};

}  // namespace cistern::client::internal

#endif  // CISTERN_CLIENTS_CPP_SRC_LINK_H_
