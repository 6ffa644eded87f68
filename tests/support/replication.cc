#include "tests/support/replication.h"

#include <stdexcept>

#include "tests/support/wait.h"

namespace cistern::test {

RedisOptions AsReplicating(RedisOptions options) {
  options.config += "\nrepl-ping-replica-period 1\n";
  if (!options.password.empty()) options.config += "masterauth '" + options.password + "'\n";
  if (options.tls != nullptr) options.config += "tls-replication yes\n";
  return options;
}

RedisReply MustRun(RedisServer& server, const std::vector<std::string>& args) {
  RedisReply reply = server.Run(args);
  if (reply.error()) {
    throw std::runtime_error(args[0] + " on " + server.address() + ": " + reply.text);
  }
  return reply;
}

void MustReach(const std::string& goal, const std::function<bool()>& condition) {
  std::string last_error;
  const auto holds = [&] {
    try {
      return condition();
    } catch (const std::runtime_error& error) {
      last_error = std::string("; ") + error.what();
      return false;
    }
  };
  if (!WaitUntil(holds)) throw std::runtime_error("waited in vain for " + goal + last_error);
}

bool IsPrimary(RedisServer& server) { return MustRun(server, {"ROLE"}).items.at(0) == "master"; }

bool IsInStep(RedisServer& replica, RedisServer& primary) {
  // A primary gives its offset. A replica gives its primary's host and port, a state and an offset.
  const std::vector<RedisReply> ahead = MustRun(primary, {"ROLE"}).items;
  const std::vector<RedisReply> behind = MustRun(replica, {"ROLE"}).items;
  return ahead.at(0) == "master" && behind.at(0) == "slave" &&
         behind.at(2).integer == primary.port() && behind.at(3) == "connected" &&
         behind.at(4).integer >= ahead.at(1).integer;
}

}  // namespace cistern::test
