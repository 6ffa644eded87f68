#ifndef CISTERN_SERVICE_RPC_ENGINE_UPLOAD_TURNS_H_
#define CISTERN_SERVICE_RPC_ENGINE_UPLOAD_TURNS_H_

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

#include <cstddef>
#include <list>
#include <string>
#include <string_view>

#include "absl/container/node_hash_map.h"
#include "service/rpc/engine/tag.h"

namespace cistern::service::rpc {

// Lets each connection upload a few unary requests at a time, in order of arrival. Callers
// interleave the requests that they may send, so without turns a burst of large ones would fill
// memory before one was whole. A request that waits holds one flow-control window at most.
// Used only on its poller's thread.
class UploadTurns {
 public:
  class Upload {
   public:
    // Must not call back before it returns.
    virtual void StartReading() = 0;

   protected:
    ~Upload() = default;
  };

  // One connection's uploads.
  struct Line {
    std::string_view peer;
    int reading = 0;
    bool moved = true;  // Since the last look.
    std::list<Upload*> waiting;
  };

  explicit UploadTurns(grpc::CompletionQueue& queue) : queue_(queue) {}

  // Calls upload.StartReading(), now or later, even if the caller has left by then.
  Line& Join(std::string peer, Upload& upload);
  // Says that a read has ended, with a request of `bytes`.
  void Leave(Line& line, std::size_t bytes);

 private:
  static void StartNext(Line& line);
  void LookLater();
  void Look(bool ok);

  grpc::CompletionQueue& queue_;
  absl::node_hash_map<std::string, Line> lines_;  // By peer, while it has an upload.
  grpc::Alarm alarm_;
  bool alarm_set_ = false;
  Tag alarm_tag_ = Tag::Of<&UploadTurns::Look>(this);
};

}  // namespace cistern::service::rpc

#endif  // CISTERN_SERVICE_RPC_ENGINE_UPLOAD_TURNS_H_
