// Commands on a sorted set.

#include <cmath>

#include "absl/strings/numbers.h"
#include "cistern/v1/cache.pb.h"
#include "cli/commands/commands.h"
#include "cli/commands/data/one_key.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

double ParseScore(const std::string& name, const std::string& text) {
  double score = 0;
  if (absl::SimpleAtod(text, &score) && !std::isnan(score)) return score;
  throw UsageError(
      fmt::format("{} must be a number, such as 10, -2.5 or inf, not {}", name, Quote(text)));
}

ExitCode RunSortedSetAdd(const Arguments& arguments) {
  arguments.AllowOneOf({"--if-greater", "--if-less"});
  const std::vector<std::string>& words = arguments.List("PAIR");
  if (words.size() % 2 != 0)
    throw UsageError("the member " + QuoteIfNeeded(words.back()) + " has no score");
  auto request = RequestWithExpiry<v1::SortedSetAddRequest>(arguments);
  request.set_if_greater(arguments.Has("--if-greater"));
  request.set_if_less(arguments.Has("--if-less"));
  for (size_t i = 0; i < words.size(); i += 2) {
    v1::ScoredMember& member = *request.add_members();
    member.set_member(words[i]);
    member.set_score(ParseScore("the score after " + QuoteIfNeeded(words[i]), words[i + 1]));
  }
  const auto response = DataClient(arguments).Call<v1::SortedSetAddResponse>(request);
  PrintAnswer(arguments, response,
              fmt::format("added {}\n", Plural(response.added_count(), "member")));
  return ExitCode::kDone;
}

ExitCode RunSortedSetIncrement(const Arguments& arguments) {
  auto request = RequestWithExpiry<v1::SortedSetIncrementRequest>(arguments);
  request.set_member(arguments.Text("MEMBER"));
  request.set_delta(ParseScore("DELTA", arguments.Text("DELTA")));
  const auto response = DataClient(arguments).Call<v1::SortedSetIncrementResponse>(request);
  PrintAnswer(arguments, response, fmt::format("{}\n", response.score()));
  return ExitCode::kDone;
}

ExitCode RunSortedSetRemove(const Arguments& arguments) {
  auto request = RequestFrom<v1::SortedSetRemoveRequest>(arguments);
  for (const std::string& member : arguments.List("MEMBER")) request.add_members(member);
  const auto response = DataClient(arguments).Call<v1::SortedSetRemoveResponse>(request);
  PrintAnswer(arguments, response,
              fmt::format("removed {}\n", Plural(response.removed_count(), "member")));
  return DoneIf(response.removed_count() > 0);
}

ExitCode RunSortedSetRange(const Arguments& arguments) {
  auto request = RequestFrom<v1::SortedSetRangeRequest>(arguments);
  if (arguments.Has("--min")) request.set_min_score(ParseScore("--min", arguments.Text("--min")));
  if (arguments.Has("--max")) request.set_max_score(ParseScore("--max", arguments.Text("--max")));
  request.set_reverse(arguments.Has("--reverse"));
  request.set_offset(arguments.Integer("--offset", 0).value_or(0));
  request.set_limit(arguments.Integer("--limit", 1).value_or(0));
  const auto response = DataClient(arguments).Call<v1::SortedSetRangeResponse>(request);
  std::string text;
  for (const v1::ScoredMember& member : response.members()) {
    text += fmt::format("{}\t{}\n", QuoteIfNeeded(member.member()), member.score());
  }
  PrintAnswer(arguments, response, text);
  return DoneIf(!response.members().empty());
}

ExitCode RunSortedSetRank(const Arguments& arguments) {
  auto request = RequestFrom<v1::SortedSetRankRequest>(arguments);
  request.set_member(arguments.Text("MEMBER"));
  request.set_reverse(arguments.Has("--reverse"));
  const auto response = DataClient(arguments).Call<v1::SortedSetRankResponse>(request);
  return PrintIfFound(arguments, response,
                      fmt::format("{}\t{}\n", response.rank(), response.score()), "MEMBER");
}

}  // namespace

Command SortedSetCommand() {
  const Parameter key = {.name = "KEY", .help = "The key", .required = true};
  const Parameter member = {.name = "MEMBER", .help = "The member", .required = true};
  const Parameter reverse = {"--reverse", "Start from the highest score"};
  return {
      .name = "zset",
      .summary = "Read and write the members of a sorted set",
      .examples =
          "cisternctl zset add scores ada 120 bob 95\n"
          "cisternctl zset range scores --reverse --limit 10",
      .subcommands =
          {
              {"add", "Add members, or change their scores",
               WithKeyAndExpiry({{.name = "PAIR",
                                  .help = "A member and its score, and so on",
                                  .required = true,
                                  .repeated = true},
                                 {"--if-greater", "Only raise a present member's score"},
                                 {"--if-less", "Only lower a present member's score"}}),
               "cisternctl zset add scores ada 120 bob 95 --if-greater", RunSortedSetAdd},
              {"incr", "Add to a member's score and print the new one",
               WithKeyAndExpiry(
                   {member,
                    {.name = "DELTA", .help = "What to add; may be negative", .fallback = "1"}}),
               "cisternctl zset incr scores ada 2.5", RunSortedSetIncrement},
              {"del",
               "Remove members",
               {key, {.name = "MEMBER", .help = "The members", .required = true, .repeated = true}},
               "cisternctl zset del scores bob",
               RunSortedSetRemove},
              {"range",
               "Print members and their scores in order, a line each",
               {key,
                {"--min", "The lowest score", "SCORE"},
                {"--max", "The highest score", "SCORE"},
                reverse,
                {"--offset", "Skip this many members", "N"},
                {"--limit", "Print at most this many", "N"}},
               "cisternctl zset range scores --reverse --limit 10\n"
               "cisternctl zset range scores --min 100",
               RunSortedSetRange},
              {"rank",
               "Print a member's rank, from 0, and its score",
               {key, member, reverse},
               "cisternctl zset rank scores ada --reverse",
               RunSortedSetRank},
          },
      .dashed_words = true};
}

}  // namespace cistern::cli
