// Commands on many keys.

#include <chrono>
#include <functional>
#include <set>
#include <span>

#include "cistern/v1/cache.pb.h"
#include "cli/commands/calls.h"
#include "cli/commands/commands.h"
#include "cli/text/escape.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

constexpr size_t kKeysPerDelete = 500;
constexpr auto kTimeBetweenNotes = std::chrono::seconds(1);

using Keys = std::vector<std::string>;

// Gives each page of a scan to `take`.
void ScanPages(const Arguments& arguments, const v1::ScanRequest& request,
               const std::function<void(const Keys&)>& take) {
  Stream stream = DataClient(arguments, kNoTimeout).Send(request);
  for (v1::ScanResponse page; stream.Read(page);) take({page.keys().begin(), page.keys().end()});
}

// Prints keys as they come: a line each, or one JSON object for them all.
class KeyPrinter {
 public:
  explicit KeyPrinter(const Arguments& arguments) : json_(arguments.Has("--json")) {}

  void Add(const Keys& keys) {
    std::string text;
    for (const std::string& key : keys) {
      text += json_ ? (count_ == 0 ? R"({"keys":[)" : ",") + BytesToJson(key)
                    : QuoteIfNeeded(key) + "\n";
      ++count_;
    }
    Print(text);
  }

  // Returns the number of keys.
  int64_t Finish() const {
    if (json_) PrintLine(count_ == 0 ? R"({"keys":[]})" : "]}");
    return count_;
  }

 private:
  const bool json_;
  int64_t count_ = 0;
};

ExitCode RunScan(const Arguments& arguments) {
  arguments.AllowOneOf({"PATTERN", "--match"});
  arguments.AllowOneOf({"--null", "--json"});
  const bool exact = arguments.Has("--null");
  if (exact && StdoutIsTerminal()) throw UsageError("--null is for a pipe or a file");
  auto request = RequestFrom<v1::ScanRequest>(arguments);
  request.set_match(arguments.Text(arguments.Has("PATTERN") ? "PATTERN" : "--match"));
  request.set_type(arguments.Text("--type"));
  request.set_count(arguments.Count("--count").value_or(0));

  KeyPrinter printer(arguments);
  ScanPages(arguments, request, [&](const Keys& keys) {
    if (!exact) return printer.Add(keys);
    for (const std::string& key : keys) Print(key + '\0');
  });
  printer.Finish();
  return ExitCode::kDone;
}

// Those of the named keys that exist, each once.
Keys ExistingKeys(const Arguments& arguments) {
  const Client client = DataClient(arguments);
  auto request = RequestFrom<v1::ExistsRequest>(arguments);
  std::set<std::string> seen;
  Keys existing;
  for (const std::string& key : arguments.List("KEY")) {
    request.set_key(key);
    if (seen.insert(key).second && client.Call<v1::ExistsResponse>(request).exists()) {
      existing.push_back(key);
    }
  }
  return existing;
}

ExitCode PreviewDelete(const Arguments& arguments) {
  KeyPrinter printer(arguments);
  if (arguments.Has("KEY")) {
    printer.Add(ExistingKeys(arguments));
  } else {
    auto request = RequestFrom<v1::ScanRequest>(arguments);
    request.set_match(arguments.Text("--match"));
    ScanPages(arguments, request, [&](const Keys& keys) { printer.Add(keys); });
  }
  const int64_t count = printer.Finish();
  if (!arguments.Has("--json")) Note("would delete " + Plural(count, "key"));
  return DoneIf(count > 0);
}

int64_t DeleteIfEqual(const Arguments& arguments) {
  if (arguments.List("KEY").size() != 1) throw UsageError("--if-equal needs exactly one KEY");
  auto request = RequestFrom<v1::DeleteRequest>(arguments);
  request.set_if_equal(arguments.Text("--if-equal"));
  return DataClient(arguments).Call<v1::DeleteResponse>(request).deleted() ? 1 : 0;
}

void DeleteNamed(const Arguments& arguments, int64_t& deleted) {
  const Client client = DataClient(arguments);
  auto request = RequestFrom<v1::DeleteManyRequest>(arguments);
  for (std::span keys(arguments.List("KEY")); !keys.empty();) {
    const auto part = keys.first(std::min(keys.size(), kKeysPerDelete));
    request.mutable_keys()->Assign(part.begin(), part.end());
    deleted += client.Call<v1::DeleteManyResponse>(request).deleted_count();
    keys = keys.subspan(part.size());
  }
}

void DeleteMatching(const Arguments& arguments, int64_t& deleted) {
  auto request = RequestFrom<v1::DeleteMatchingRequest>(arguments);
  request.set_match(arguments.Text("--match"));
  Stream stream = DataClient(arguments, kNoTimeout).Send(request);
  auto noted = std::chrono::steady_clock::now();
  for (v1::DeleteMatchingResponse progress; stream.Read(progress);) {
    deleted = progress.deleted_count();
    const auto now = std::chrono::steady_clock::now();
    if (now - noted < kTimeBetweenNotes || arguments.Has("--json")) continue;
    noted = now;
    Note(fmt::format("deleted {} so far", Plural(deleted, "key")));
  }
}

int64_t DeleteSelected(const Arguments& arguments) {
  int64_t deleted = 0;
  try {
    arguments.Has("KEY") ? DeleteNamed(arguments, deleted) : DeleteMatching(arguments, deleted);
  } catch (const CallError&) {
    if (deleted > 0) Note(fmt::format("deleted {} before the failure", Plural(deleted, "key")));
    throw;
  }
  return deleted;
}

ExitCode RunDel(const Arguments& arguments) {
  if (arguments.Has("KEY") == arguments.Has("--match")) {
    throw UsageError("give either keys or --match");
  }
  // Most likely an unset shell variable, and Scan would take it for every key.
  if (arguments.Has("--match") && arguments.Text("--match").empty()) {
    throw UsageError("--match is empty; to delete every key, give '*'");
  }
  arguments.AllowOneOf({"--dry-run", "--if-equal"});
  if (arguments.Has("--dry-run")) return PreviewDelete(arguments);

  const int64_t deleted =
      arguments.Has("--if-equal") ? DeleteIfEqual(arguments) : DeleteSelected(arguments);
  v1::DeleteManyResponse total;
  total.set_deleted_count(deleted);
  PrintAnswer(arguments, total, fmt::format("deleted {}\n", Plural(deleted, "key")));
  return DoneIf(deleted > 0);
}

}  // namespace

std::vector<Command> KeyspaceCommands() {
  return {
      {"del",
       "Delete keys, by name or by pattern",
       {{.name = "KEY", .help = "The keys", .repeated = true},
        {"--match", "Delete every key that matches this glob", "PATTERN"},
        {"--dry-run", "List the keys and delete nothing"},
        {"--if-equal", "Only if the one key holds this value", "VALUE"}},
       "cisternctl del greeting visits\n"
       "cisternctl del --match 'session:*' --dry-run\n"
       "cisternctl del lock:report --if-equal worker-1",
       RunDel},
      {"scan",
       "List keys; one may repeat",
       {{"PATTERN", "A glob; every key if left out"},
        {"--match", "The same as PATTERN", "PATTERN"},
        {"--type", "Only keys of this Redis type, such as string or hash", "TYPE"},
        {"--count", "About how many keys Redis looks at in one step", "N"},
        {"--null", "Print each key's exact bytes and a zero byte, for xargs -0"}},
       "cisternctl scan 'user:*'\n"
       "cisternctl scan --type hash | wc -l",
       RunScan},
  };
}

}  // namespace cistern::cli
