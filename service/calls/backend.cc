#include "service/calls/backend.h"

#include <string_view>
#include <utility>

#include "base/errors.h"
#include "metrics/refusals.h"

namespace cistern::service {
namespace {

// A request that has no cache can be parsed without being charged if it is no larger than this.
constexpr std::size_t kLargestUnchargedParse = 4096;

// Counts a request that reached no cache, and returns `why`.
absl::Status CountRefusal(absl::Status why) {
  ++metrics::RefusedRequests(ReasonOf(why));
  return why;
}

// Many small fields far outgrow their wire form. Those of a large request were counted and charged
// before it was parsed; counting those of a small one would cost more than it could save.
void ChargeForUncountedFields(CallContext& call, const google::protobuf::Message& request,
                              std::size_t bookkeeping) {
  const std::size_t parsed = request.GetArena()->SpaceAllocated();
  if (parsed > bookkeeping / 2) call.Keep(call.account->ChargeAnyway(parsed));
}

}  // namespace

absl::Status Backend::Screen(const rpc::Call& call) const {
  const absl::Status identified = directory.Get()->Identify(call).status();
  return identified.ok() ? identified : CountRefusal(identified);
}

Reception Backend::Receive(Arrival arrival, google::protobuf::Message& request) const {
  const rpc::Payload& payload = arrival.payload;
  return Receive(std::move(arrival), request, [&] { return payload.Parse(request); });
}

Reception Backend::Receive(Arrival arrival, cache::SkimmedOperations& request) const {
  const rpc::Payload& payload = arrival.payload;
  return Receive(std::move(arrival), request.rest(), [&] {
    return payload.Parse(request.rest(), [&](std::string_view wire) { return request.Skim(wire); });
  });
}

Reception Backend::Receive(Arrival arrival, const google::protobuf::Message& request,
                           absl::FunctionRef<absl::Status()> parse) const {
  const std::size_t bytes = arrival.payload.size();
  const rpc::Payload::Outline outline = arrival.payload.Survey(*request.GetDescriptor());
  Reception reception{.items = outline.second_fields, .counted = outline.whole};
  const auto refuse = [&](const absl::Status& why) {
    return Reception{
        .refusal = CountRefusal(why), .items = reception.items, .counted = reception.counted};
  };

  // Again, since a reload may have come after the headers.
  const auto current = directory.Get();
  const auto client = current->Identify(arrival.call);
  if (!client.ok()) return refuse(client.status());
  if (!outline.status.ok()) return refuse(outline.status);
  auto grant = current->Find(**client, arrival.cache ? *arrival.cache : outline.first_field);
  if (!grant.ok()) {
    // Report a malformed request, and not the unknown cache that it seems to name.
    const absl::Status parsed = bytes <= kLargestUnchargedParse ? parse() : absl::OkStatus();
    return refuse(parsed.ok() ? grant.status() : parsed);
  }

  cache::Job& job = reception.job.emplace(*std::move(grant), std::move(arrival.context),
                                          arrival.kind, arrival.start, bytes);
  reception.refusal =
      cache::Admit(job, {.bytes = bytes,
                         .fields = outline.counted_fields,
                         .keys = arrival.items == Items::kKeys ? reception.items : 0,
                         .operations = arrival.items == Items::kOperations ? reception.items : 0,
                         .invited = arrival.invited,
                         .bookkeeping = arrival.bookkeeping});
  if (!reception.refusal.ok()) {
    job.observer.RequestEnded(reception.refusal, 0, [&] { return TraceIdOf(arrival.call); });
    return reception;
  }
  if (const absl::Status parsed = parse(); !parsed.ok()) return refuse(parsed);
  if (outline.counted_fields == 0)
    ChargeForUncountedFields(*job.call, request, arrival.bookkeeping);
  return reception;
}

std::string TraceIdOf(const rpc::Call& call) { return TraceIdOf(call.Header("traceparent")); }

std::string TraceIdOf(std::string_view header) {
  // VERSION-TRACEID-PARENTID-FLAGS, in hexadecimal.
  constexpr std::size_t kStart = 3;
  constexpr std::size_t kDigits = 32;
  const bool valid = header.find('-') == kStart - 1 &&
                     header.find_first_not_of("0123456789abcdef", kStart) == kStart + kDigits;
  return valid ? std::string(header.substr(kStart, kDigits)) : "";
}

}  // namespace cistern::service
