// Commands on a hash.

#include <limits>

#include "cistern/v1/cache.pb.h"
#include "cli/commands/commands.h"
#include "cli/commands/data/one_key.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

ExitCode RunHashGet(const Arguments& arguments) {
  auto request = RequestWithTtl<v1::HashGetRequest>(arguments, "--ttl");
  for (const std::string& field : arguments.List("FIELD")) request.add_fields(field);
  const auto response = DataClient(arguments).Call<v1::HashGetResponse>(request);
  std::string text;
  for (const v1::HashEntry& entry : response.entries()) {
    text += fmt::format("{}\t{}\n", QuoteIfNeeded(entry.field()), QuoteIfNeeded(entry.value()));
  }
  PrintIfFound(arguments, response, text);
  return DoneIf(!response.entries().empty());
}

ExitCode RunHashSet(const Arguments& arguments) {
  const std::vector<std::string>& words = arguments.List("PAIR");
  if (words.size() % 2 != 0)
    throw UsageError("the field " + QuoteIfNeeded(words.back()) + " has no value");
  auto request = RequestWithExpiry<v1::HashSetRequest>(arguments);
  for (size_t i = 0; i < words.size(); i += 2) {
    v1::HashEntry& entry = *request.add_entries();
    entry.set_field(words[i]);
    entry.set_value(words[i + 1]);
  }
  const auto response = DataClient(arguments).Call<v1::HashSetResponse>(request);
  PrintAnswer(arguments, response,
              fmt::format("added {}\n", Plural(response.added_count(), "field")));
  return ExitCode::kDone;
}

ExitCode RunHashDelete(const Arguments& arguments) {
  auto request = RequestFrom<v1::HashDeleteRequest>(arguments);
  for (const std::string& field : arguments.List("FIELD")) request.add_fields(field);
  const auto response = DataClient(arguments).Call<v1::HashDeleteResponse>(request);
  PrintAnswer(arguments, response,
              fmt::format("deleted {}\n", Plural(response.deleted_count(), "field")));
  return DoneIf(response.deleted_count() > 0);
}

ExitCode RunHashIncrement(const Arguments& arguments) {
  auto request = RequestWithExpiry<v1::HashIncrementRequest>(arguments);
  request.set_field(arguments.Text("FIELD"));
  request.set_delta(*arguments.Integer("DELTA", std::numeric_limits<int64_t>::min()));
  const auto response = DataClient(arguments).Call<v1::HashIncrementResponse>(request);
  PrintAnswer(arguments, response, fmt::format("{}\n", response.value()));
  return ExitCode::kDone;
}

}  // namespace

Command HashCommand() {
  const Parameter key = {.name = "KEY", .help = "The key", .required = true};
  return {.name = "hash",
          .summary = "Read and write the fields of a hash",
          .examples =
              "cisternctl hash set session:7 user ada --ttl 30m\n"
              "cisternctl hash get session:7",
          .subcommands = {
              {"get",
               "Print fields and their values, a line each",
               {key,
                {.name = "FIELD", .help = "The fields; all if left out", .repeated = true},
                {"--ttl", "Also make the key expire after this long", "DURATION"}},
               "cisternctl hash get session:7\n"
               "cisternctl hash get session:7 user --ttl 30m",
               RunHashGet},
              {"set", "Store fields",
               WithKeyAndExpiry({{.name = "PAIR",
                                  .help = "A field and its value, and so on",
                                  .required = true,
                                  .repeated = true}}),
               "cisternctl hash set session:7 user ada theme dark --ttl 30m", RunHashSet},
              {"del",
               "Delete fields",
               {key, {.name = "FIELD", .help = "The fields", .required = true, .repeated = true}},
               "cisternctl hash del session:7 theme",
               RunHashDelete},
              {"incr", "Add to a field and print its new value",
               WithKeyAndExpiry(
                   {{.name = "FIELD", .help = "The field", .required = true},
                    {.name = "DELTA", .help = "What to add; may be negative", .fallback = "1"}}),
               "cisternctl hash incr cart:7 apples 2", RunHashIncrement},
          }};
}

}  // namespace cistern::cli
