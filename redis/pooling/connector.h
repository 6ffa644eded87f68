#ifndef CISTERN_REDIS_POOLING_CONNECTOR_H_
#define CISTERN_REDIS_POOLING_CONNECTOR_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "redis/io/connection.h"
#include "redis/pooling/login_records.h"
#include "redis/settings.h"

namespace cistern::redis {

class Runtime;

using ConnectionCallback = absl::AnyInvocable<void(absl::StatusOr<std::shared_ptr<Connection>>)>;

// Opens connections that are logged in, named and on the right database. Thread-safe.
class Connector : public std::enable_shared_from_this<Connector> {
 public:
  // What kind of server is expected, and how to get in.
  struct Login {
    Credentials credentials;
    std::optional<TlsSettings> tls;
    int database = 0;
    bool cluster = false;
    bool read_replicas = false;  // In a cluster, replicas serve reads only after READONLY.
    bool sentinel = false;
  };
  struct Request {
    Address address;
    std::string name;  // For CLIENT SETNAME.
    Duration connect_timeout = kOff;
    std::shared_ptr<Link> link;
    bool for_callers = false;  // Then the handshake learns whether transactions are allowed.
    bool while_busy = false;   // Then it only logs in, which is all that a busy Redis allows.
    bool replica = false;      // Without READONLY, a primary that is demoted redirects its reads.
    Loop* loop = nullptr;      // That the connection is to belong to; null for each in turn.
  };

  Connector(Runtime& runtime, Login login) : runtime_(runtime), login_(std::move(login)) {}

  // Calls `done` on a loop. Whoever gets the connection must Close() it. A failure gives the root
  // cause, but not the cache or the node. If the password in a file is refused, the last good one
  // is tried too, since the file may change before Redis does.
  void Connect(Request request, ConnectionCallback done);

  const Login& login() const { return login_; }
  const LoginRecords& records() const { return records_; }

 private:
  void Attempt(Request request, std::string password, ConnectionCallback done);
  void FallBack(const Request& request, absl::Status refusal, std::string previous,
                ConnectionCallback done);
  void Record(const Address& server, const absl::Status& outcome, bool on_previous_password);

  Runtime& runtime_;
  const Login login_;
  LoginRecords records_;
};

// For Cistern's own work, which must end even if the cache has no timeouts.
constexpr Duration Bounded(Duration timeout) {
  return timeout < Duration::zero() ? std::chrono::seconds(10) : timeout;
}

// The cause for closing a connection whose work is done.
absl::Status NoLongerNeeded();

// The loss of a connection that carried no caller's command; `when` ends the sentence.
absl::Status AsUnreachable(const absl::Status& lost, std::string_view when);

// As AsUnreachable(), for a connection that was lost before it had logged in.
absl::Status LostInHandshake(const absl::Status& lost, bool over_tls);

// The password to use now: the file's, if there is one. REDIS_AUTH_FAILED if it cannot be read.
absl::StatusOr<std::string> CurrentPassword(const Credentials& credentials);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_POOLING_CONNECTOR_H_
