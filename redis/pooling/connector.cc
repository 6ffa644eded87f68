#include "redis/pooling/connector.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "base/clock.h"
#include "base/errors.h"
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
        MakeError(Reason::kTimeout, Cause::kSilentServer,
                  fmt::format("no answer within connect_timeout ({})", ToText(connect_timeout))));
  });
  auto judge = [connection, login, commands, alarm = std::move(alarm),
                done = std::move(done)](absl::StatusOr<std::vector<Reply>> replies) mutable {
    alarm->Cancel();
    const absl::Status status = replies.ok()
                                    ? ReadHandshake(login, commands, *replies, connection->facts)
                                    : LostInHandshake(replies.status(), login.tls.has_value());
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
  return Restate(lost, Reason::kRedisUnreachable, fmt::format("{} {}", MessageOf(lost), when));
}

absl::Status LostInHandshake(const absl::Status& lost, bool over_tls) {
  absl::Status failure =
      AsUnreachable(lost, over_tls ? "during the handshake, over TLS" : "during the handshake");
  if (CauseOf(failure) != Cause::kUnknown || ReasonOf(failure) == Reason::kShuttingDown) {
    return failure;
  }
  return WithCause(failure,
                   over_tls ? Cause::kHungUpInHandshakeOverTls : Cause::kHungUpInHandshake);
}

absl::StatusOr<std::string> CurrentPassword(const Credentials& credentials) {
  if (credentials.password_file.empty()) return credentials.password;
  absl::StatusOr<std::string> password = ReadSecretFile(credentials.password_file);
  if (password.ok()) return password;
  const Cause cause = CauseOf(password.status());
  return MakeError(Reason::kRedisAuthFailed,
                   cause == Cause::kOutOfDescriptors ? cause : Cause::kUnusablePasswordFile,
                   fmt::format("password_file: {}", MessageOf(password.status())));
}

void Connector::Connect(Request request, ConnectionCallback done) {
  // The file is read on a loop, so that a gRPC thread never waits for it.
  runtime_.main_loop().Post([this, self = shared_from_this(), request = std::move(request),
                             done = std::move(done)]() mutable {
    ConnectionCallback advise = [done = std::move(done)](auto connection) mutable {
      done(connection.ok() ? std::move(connection) : WithAdvice(connection.status()));
    };
    const absl::StatusOr<std::string> password = CurrentPassword(login_.credentials);
    std::string previous = records_.LastGoodPassword(request.address);
    if (password.ok() && previous == *password) previous.clear();
    ConnectionCallback judge = [self, request, previous = std::move(previous),
                                advise = std::move(advise)](auto connection) mutable {
      if (!connection.ok() && ReasonOf(connection.status()) == Reason::kRedisAuthFailed &&
          !previous.empty()) {
        return self->FallBack(request, connection.status(), std::move(previous), std::move(advise));
      }
      self->Record(request.address, connection.status(), false);
      advise(std::move(connection));
    };
    if (!password.ok()) return judge(password.status());
    Attempt(std::move(request), *password, std::move(judge));
  });
}

void Connector::FallBack(const Request& request, absl::Status refusal, std::string previous,
                         ConnectionCallback done) {
  Attempt(request, std::move(previous),
          [self = shared_from_this(), server = request.address, refusal = std::move(refusal),
           done = std::move(done)](auto connection) mutable {
            self->Record(server, refusal, connection.ok());
            done(std::move(connection));
          });
}

void Connector::Record(const Address& server, const absl::Status& outcome,
                       bool on_previous_password) {
  const bool refused = !outcome.ok() && IsRefusedSecret(outcome);
  if (!records_.NoteOutcome(server, refused ? outcome : absl::OkStatus(), on_previous_password)) {
    return;
  }
  const std::string& file = login_.credentials.password_file;
  if (on_previous_password) {
    spdlog::error("cannot log in to {} with {}, so the previous password stays in use: {}",
                  server.ToString(), file, MessageOf(outcome));
  } else if (outcome.ok()) {
    spdlog::info("{} now accepts the password in {}", server.ToString(), file);
  }
}

void Connector::Attempt(Request request, std::string password, ConnectionCallback done) {
  ConnectionCallback remember = [self = shared_from_this(), server = request.address, password,
                                 done = std::move(done)](auto connection) mutable {
    if (connection.ok()) self->records_.NoteAccepted(server, password);
    done(std::move(connection));
  };
  Loop& loop = request.loop != nullptr ? *request.loop : runtime_.NextLoop();
  DialRequest dial{.address = request.address,
                   .tls = login_.tls,
                   .timeout = request.connect_timeout,
                   .on_certificate = [this, server = request.address](const auto& validity) {
                     records_.NoteCertificate(server, validity);
                   }};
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

}  // namespace cistern::redis
