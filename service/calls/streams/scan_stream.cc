#include <memory>
#include <utility>

#include "cache/calls/scanner.h"
#include "service/calls/streams/cache_stream.h"
#include "service/calls/streams/streams.h"

namespace cistern::service {
namespace {

// Fetches a page when the one before has been sent.
class ScanStream final : public CacheStream {
 public:
  using CacheStream::CacheStream;

  void OnRequest(const rpc::Payload& payload) override {
    v1::ScanRequest request;
    auto grant = backend().Accept(stream(), payload, request);
    if (!grant.ok()) return stream().Finish(grant.status());
    grant_ = *std::move(grant);
    request_hold_ = stream().NewContext();
    const absl::Status admitted =
        Admit(*grant_, *request_hold_, cache::OperationKind::kScan, payload.size());
    if (!admitted.ok()) return stream().Finish(admitted);
    scanner_ = std::make_shared<cache::Scanner>(grant_, std::move(request));
    FetchPage();
  }

  void OnSent() override {
    const absl::Status allowed =
        backend().directory.Get()->CheckStillReads(stream(), grant_->cache->name());
    if (!allowed.ok()) return stream().Finish(allowed);
    if (!MustWaitForRoom(*grant_)) FetchPage();
  }
  void OnWake() override { OnSent(); }

 private:
  void FetchPage() {
    const auto context = stream().NewContext();
    context->caller.client = grant_->client;
    context->account = &grant_->cache->account();
    const auto page = std::make_shared<v1::ScanResponse>();
    scanner_->Next(context, *page,
                   BeginStep(grant_, context, [this, context, page](absl::Status outcome) {
                     const bool last = !outcome.ok() || scanner_->finished();
                     if (outcome.ok() && !page->keys().empty()) {
                       stream().Queue(rpc::Serialize(*page), context);
                     }
                     if (last) return stream().Finish(outcome);
                     stream().Flush();
                   }));
  }

  cache::GrantPtr grant_;
  std::shared_ptr<CallContext> request_hold_;
  std::shared_ptr<cache::Scanner> scanner_;
};

}  // namespace

rpc::StreamFactory ScanStreams(Backend& backend) { return rpc::StreamsOf<ScanStream>(backend); }

}  // namespace cistern::service
