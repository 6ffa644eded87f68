#include "cli/rpc/client.h"

#include <string_view>

#include "grpcpp/channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/impl/codegen/proto_utils.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

std::string MethodPath(const google::protobuf::Message& request) {
  const google::protobuf::Descriptor& type = *request.GetDescriptor();
  std::string_view method = type.name();
  method.remove_suffix(std::string_view("Request").size());
  return fmt::format("/{}/{}", type.file()->service(0)->full_name(), method);
}

}  // namespace

struct Stream::State {
  using Message = google::protobuf::Message;

  ~State() {
    if (call != nullptr && !finished) {
      context.TryCancel();
      Finish();
    }
  }

  // Waits for the one operation in flight, and returns whether it worked.
  bool Await() {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  }

  grpc::Status Finish() {
    grpc::Status status;
    finished = true;
    call->Finish(&status, this);
    Await();
    return status;
  }

  Endpoint endpoint;
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<Message, Message>> call;
  bool writable = false;
  bool finished = false;
};

Stream::Stream(std::unique_ptr<State> state) : state_(std::move(state)) {}

Stream::Stream(Stream&&) noexcept = default;

Stream::~Stream() = default;

void Stream::Write(const google::protobuf::Message& request) {
  if (!state_->writable) return;
  state_->call->Write(request, state_.get());
  state_->writable = state_->Await();
}

void Stream::CloseWrites() {
  if (!std::exchange(state_->writable, false)) return;
  state_->call->WritesDone(state_.get());
  state_->Await();
}

bool Stream::Read(google::protobuf::Message& response) {
  if (state_->finished) return false;
  state_->call->Read(&response, state_.get());
  if (state_->Await()) return true;
  state_->writable = false;
  const grpc::Status status = state_->Finish();
  if (!status.ok()) throw CallError(InvestigateFailure(state_->endpoint, state_->context, status));
  return false;
}

void Stream::ReadExpected(google::protobuf::Message& response) {
  if (Read(response)) return;
  throw CallError(DescribeFailure(state_->endpoint, state_->context,
                                  {grpc::StatusCode::INTERNAL, "the call ended with no answer"}));
}

Client::Client(Endpoint endpoint, std::optional<Duration> timeout)
    : endpoint_(std::move(endpoint)), timeout_(timeout), channel_(OpenChannel(endpoint_)) {}

Stream Client::Open(const google::protobuf::Message& request) const {
  using Message = google::protobuf::Message;
  auto state = std::make_unique<Stream::State>();
  state->endpoint = endpoint_;
  PrepareContext(endpoint_, timeout_, state->context);
  state->call = grpc::TemplatedGenericStub<Message, Message>(channel_).PrepareCall(
      &state->context, MethodPath(request), &state->queue);
  state->call->StartCall(state.get());
  state->writable = state->Await();

  Stream stream(std::move(state));
  stream.Write(request);
  return stream;
}

Stream Client::Send(const google::protobuf::Message& request) const {
  Stream stream = Open(request);
  stream.CloseWrites();
  return stream;
}

}  // namespace cistern::cli
