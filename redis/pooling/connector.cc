#include "redis/pooling/connector.h"

#include <spdlog/fmt/fmt.h>

#include <utility>

#include "redis/call/duration_text.h"
#include "redis/call/errors.h"
#include "redis/io/dial.h"
#include "redis/pooling/handshake.h"
#include "redis/protocol/advice.h"
#include "redis/runtime.h"
#include "redis/secret_file.h"

namespace cistern::redis {
namespace {

// On the connection's loop.
void ShakeHands(std::shared_ptr<Connection> connection, const Connector::Login& login,
                std::vector<Words> commands, Duration connect_timeout, TimePoint deadline,
                ConnectionCallback done) {
  auto alarm = std::make_unique<Alarm>(connection->loop());
  alarm->Set(deadline, [&connection = *connection, connect_timeout] {
    connection.Close(
        MakeError(Reason::kTimeout,
                  fmt::format("no answer within connect_timeout ({})", ToText(connect_timeout))));
  });
  auto judge = [connection, login, commands, alarm = std::move(alarm),
                done = std::move(done)](absl::StatusOr<std::vector<Reply>> replies) mutable {
    alarm->Cancel();
    const absl::Status status = replies.ok()
                                    ? ReadHandshake(login, commands, *replies, connection->facts)
                                    : AsUnreachable(replies.status(), "during the handshake");
    if (status.ok()) return done(std::move(connection));
    connection->Close(status);
    done(status);
  };
  connection->Call(commands, std::move(judge));
}

}  // namespace

absl::Status NoLongerNeeded() {
  return MakeError(Reason::kLeaseRevoked, "the connection is no longer needed");
}

absl::Status AsUnreachable(const absl::Status& lost, std::string_view when) {
  if (ReasonOf(lost) == Reason::kShuttingDown) return lost;
  return MakeError(Reason::kRedisUnreachable, fmt::format("{} {}", MessageOf(lost), when));
}

absl::StatusOr<std::string> CurrentPassword(const Credentials& credentials) {
  if (credentials.password_file.empty()) return credentials.password;
  absl::StatusOr<std::string> password = ReadSecretFile(credentials.password_file);
  if (password.ok()) return password;
  return MakeError(Reason::kRedisAuthFailed,
                   fmt::format("password_file: {}", MessageOf(password.status())));
}

void Connector::Connect(Request request, ConnectionCallback done) {
  // The file is read on a loop, so that a gRPC thread never waits for it.
  runtime_.main_loop().Post([this, self = shared_from_this(), request = std::move(request),
                             done = std::move(done)]() mutable {
    ConnectionCallback advise = [done = std::move(done)](auto connection) mutable {
      done(connection.ok() ? std::move(connection) : WithAdvice(connection.status()));
    };
    absl::StatusOr<std::string> password = CurrentPassword(login_.credentials);
    std::string previous = LastGoodPassword();
    if (!password.ok() && previous.empty()) return advise(password.status());
    if (!password.ok() || previous.empty() || previous == *password) {
      return Attempt(std::move(request), password.value_or(previous), std::move(advise));
    }
    Attempt(request, *password,
            [self, request, previous, advise = std::move(advise)](auto connection) mutable {
              if (connection.ok() || ReasonOf(connection.status()) != Reason::kRedisAuthFailed) {
                return advise(std::move(connection));
              }
              self->Attempt(std::move(request), std::move(previous), std::move(advise));
            });
  });
}

void Connector::Attempt(Request request, std::string password, ConnectionCallback done) {
  ConnectionCallback remember = [self = shared_from_this(), password,
                                 done = std::move(done)](auto connection) mutable {
    if (connection.ok()) {
      const std::lock_guard lock(self->mutex_);
      self->last_good_password_ = password;
    }
    done(std::move(connection));
  };
  Loop& loop = runtime_.NextLoop();
  DialRequest dial{request.address, login_.tls, request.connect_timeout};
  Dial(loop, runtime_.resolver(), std::move(dial),
       [this, &loop, deadline = After(Now(), request.connect_timeout), request,
        password = std::move(password), done = std::move(remember)](auto transport) mutable {
         if (!transport.ok()) return done(transport.status());
         auto connection = Connection::Start(loop, *std::move(transport), request.link);
         runtime_.Track(connection);
         ShakeHands(std::move(connection), login_, HandshakeCommands(login_, request, password),
                    request.connect_timeout, deadline, std::move(done));
       });
}

std::string Connector::LastGoodPassword() const {
  const std::lock_guard lock(mutex_);
  return last_good_password_;
}

}  // namespace cistern::redis
