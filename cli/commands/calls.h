#ifndef CISTERN_CLI_COMMANDS_CALLS_H_
#define CISTERN_CLI_COMMANDS_CALLS_H_

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/arguments.h"
#include "cli/command_line.h"
#include "cli/console.h"
#include "cli/rpc/client.h"
#include "cli/text/json.h"

// What the commands share: making a call as the flags say, and printing its answer.

namespace cistern::cli {

inline constexpr Duration kDefaultTimeout = std::chrono::seconds(10);
// For calls that last as long as their caller likes.
inline constexpr std::optional<Duration> kNoTimeout;

// In both, --timeout overrides `timeout`.
Client DataClient(const Arguments& arguments, std::optional<Duration> timeout = kDefaultTimeout);
std::vector<Client> AdminClients(const Arguments& arguments,
                                 std::optional<Duration> timeout = kDefaultTimeout);

// All of stdin, as a value for Redis.
std::string ReadValueFromStdin();

// Prints `response` if --json was given, and otherwise `text`, which the caller has escaped.
void PrintAnswer(const Arguments& arguments, const google::protobuf::Message& response,
                 const std::string& text);

// A request with its `cache`, and those of `key`, `node` and `lane` that it has, filled in.
template <typename Request>
Request RequestFrom(const Arguments& arguments) {
  Request request;
  request.set_cache(arguments.Text("--cache"));
  if constexpr (requires { request.key(); }) request.set_key(arguments.Text("KEY"));
  if constexpr (requires { request.node(); }) request.set_node(arguments.Text("--node"));
  if constexpr (requires { request.lane(); }) {
    arguments.Choice("--lane", {"shared", "exclusive", "listener"});
    request.set_lane(arguments.Text("--lane"));
  }
  return request;
}

// --node and --lane, then `more`.
std::vector<Parameter> PoolSelectors(const std::vector<Parameter>& more = {});

// What one replica made of a request.
template <typename Response>
struct Answer {
  std::string address;
  Response response;
  std::optional<CallError> failure;
};

// Asks every client at once, and returns the answers in the clients' order.
template <typename Response>
std::vector<Answer<Response>> AskAll(const std::vector<Client>& clients,
                                     const google::protobuf::Message& request);

// Runs `task` for each index under `count`, each on a thread of its own, and waits for them all.
void RunTogether(size_t count, const std::function<void(size_t)>& task);

// An answer in both of its printed forms.
struct Report {
  std::string address;
  std::string instance;
  std::string text;
  std::string json;
  std::optional<CallError> failure;
};

// Prints the answer of one replica, or with --all those of several, and returns whether all worked.
// Without --all, a failure is thrown.
bool PrintReports(const Arguments& arguments, const std::vector<Report>& reports);

template <typename Response, typename Render>
Report ToReport(const Answer<Response>& answer, const Render& render) {
  if (answer.failure) return {.address = answer.address, .failure = answer.failure};
  return {answer.address, answer.response.instance(), render(answer.response),
          ToJson(answer.response)};
}

// The whole of most admin commands: asks the replicas, and prints each answer through `render`.
template <typename Response>
ExitCode RunAdminCall(const Arguments& arguments, const google::protobuf::Message& request,
                      const std::function<std::string(const Response&)>& render,
                      Duration timeout = kDefaultTimeout) {
  std::vector<Report> reports;
  for (const auto& answer : AskAll<Response>(AdminClients(arguments, timeout), request)) {
    reports.push_back(ToReport(answer, render));
  }
  return PrintReports(arguments, reports) ? ExitCode::kDone : ExitCode::kFailed;
}

template <typename Response>
std::vector<Answer<Response>> AskAll(const std::vector<Client>& clients,
                                     const google::protobuf::Message& request) {
  std::vector<Answer<Response>> answers(clients.size());
  RunTogether(clients.size(), [&](size_t i) {
    answers[i].address = clients[i].address();
    try {
      answers[i].response = clients[i].template Call<Response>(request);
    } catch (const CallError& failure) {
      answers[i].failure = failure;
    }
  });
  return answers;
}

}  // namespace cistern::cli

#endif  // CISTERN_CLI_COMMANDS_CALLS_H_
