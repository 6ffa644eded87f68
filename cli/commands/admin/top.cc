#include "cli/commands/admin/top.h"

#include <algorithm>
#include <thread>

#include "cli/commands/admin/pool_text.h"
#include "cli/commands/commands.h"
#include "cli/screen.h"
#include "cli/text/escape.h"
#include "cli/text/proto_time.h"
#include "cli/text/table.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

// A silent replica holds up the whole frame for this long.
constexpr Duration kFrameTimeout = std::chrono::seconds(2);

ExitCode RunTop(const Arguments& arguments) {
  if (arguments.Has("--json")) throw UsageError("top has no JSON: use pools --watch --json");
  const auto request = RequestFrom<v1::ListPoolsRequest>(arguments);
  const Duration interval =
      std::max<Duration>(*arguments.PositiveDuration("--interval"), std::chrono::milliseconds(10));
  const std::optional<int> limit = arguments.Count("--count");
  const std::vector<Client> clients = AdminClients(arguments, kFrameTimeout);

  const auto failed = [](const auto& answer) { return answer.failure.has_value(); };
  TopFrames::Answers answers = AskAll<v1::ListPoolsResponse>(clients, request);
  // Later failures are shown, and may pass; at the start they most likely mean a wrong flag.
  if (std::ranges::all_of(answers, failed)) throw CallError(*answers.front().failure);

  std::optional<Screen> screen;
  if (!limit && StdinIsTerminal() && StdoutIsTerminal()) screen.emplace();
  TopFrames frames;
  for (int64_t count = 1;; ++count) {
    const std::string frame = frames.Next(answers, std::chrono::steady_clock::now(),
                                          screen ? screen->columns() : SIZE_MAX);
    if (screen) {
      screen->Draw(
          fmt::format("cisternctl top, every {}; q quits\n\n{}", FormatDuration(interval), frame));
      if (screen->WaitForQuit(interval)) return ExitCode::kDone;
    } else {
      Print(frame);
      if (count == limit) break;
      std::this_thread::sleep_for(interval);
    }
    answers = AskAll<v1::ListPoolsResponse>(clients, request);
  }
  return std::ranges::any_of(answers, failed) ? ExitCode::kFailed : ExitCode::kDone;
}

}  // namespace

std::string TopFrames::Next(const Answers& answers, std::chrono::steady_clock::time_point now,
                            size_t columns) {
  const double seconds = ToSeconds(now - previous_time_);
  std::map<PoolKey, v1::Pool> current;
  std::string frame;
  for (const auto& [address, response, failure] : answers) {
    if (failure) {
      frame +=
          Wrap(Escape(fmt::format("== {} failed: {}", address, failure->what())), columns) + "\n\n";
      continue;
    }
    Table table({"CACHE", "NODE", "LANE", ">ACTIVE", ">IDLE", ">MAX", ">WAITERS", ">BORROW/S",
                 ">WAIT", ">MAX-WAIT", ">TIMEOUT/S", ">OPEN/S", ">CLOSE/S", ">OLDEST"});
    for (const v1::Pool& pool : response.pools()) {
      const PoolKey key = {address, pool.cache(), pool.node(), pool.lane()};
      current[key] = pool;
      const auto before = previous_.find(key);
      const auto rate = [&](int64_t (v1::Pool::*counter)() const) -> std::string {
        if (before == previous_.end()) return "";
        const auto rise = static_cast<double>((pool.*counter)() - (before->second.*counter)());
        // A count falls when its server restarts.
        return rise < 0 ? "" : fmt::format("{:.1f}", rise / seconds);
      };
      table.Add({pool.cache(), pool.node(), FormatLane(pool), pool.active(), pool.idle(),
                 FormatLimit(pool.max()), pool.waiters(), rate(&v1::Pool::borrowed_count),
                 FormatDuration(pool.mean_borrow_wait()), FormatDuration(pool.max_borrow_wait()),
                 rate(&v1::Pool::timeout_count), rate(&v1::Pool::created_count),
                 rate(&v1::Pool::destroyed_count),
                 pool.active() > 0 ? FormatDuration(pool.oldest_lease_age()) : ""});
    }
    frame += fmt::format("== {} ({})\n{}{}\n", Escape(response.instance()), address, table.Render(),
                         Wrap(FormatLastErrors(response.pools()), columns));
  }
  previous_ = std::move(current);
  previous_time_ = now;
  return frame;
}

Command TopCommand() {
  return {"top", "Watch the pools live: rates, waits and the last error",
          PoolSelectors({{"--interval", "The time between frames", "DURATION", "1s"},
                         {"--count", "Print this many frames, one under another", "N"}}),
          "cisternctl top\n"
          "cisternctl --all top --interval 5s",
          RunTop};
}

}  // namespace cistern::cli
