#include "cistern/client/client.h"

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "clients/cpp/src/session.h"

namespace cistern::client {

absl::StatusOr<std::unique_ptr<Client>> Client::Make(std::string_view address, Options options) {
  auto settings = internal::Settings::Of(address, std::move(options));
  if (!settings.ok()) return settings.status();
  return std::unique_ptr<Client>(
      new Client(std::make_shared<internal::Session>(*std::move(settings))));
}

Client::Client(std::shared_ptr<internal::Session> session) : session_(std::move(session)) {}

Client::~Client() { Close(); }

void Client::Close() {
  std::call_once(session_->closing, [this] {
    session_->flights.AwaitBackground();
    session_->dispatcher.Close();
  });
}

std::string Client::Key(std::string_view key) const { return session_->Key(key); }

}  // namespace cistern::client
