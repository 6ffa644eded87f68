#include "cli/commands/admin/pool_config.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "cli/commands/calls.h"
#include "cli/commands/commands.h"
#include "cli/text/escape.h"
#include "cli/text/proto_time.h"
#include "cli/text/table.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

using Setting = google::protobuf::FieldDescriptor;

std::vector<const Setting*> AllSettings() {
  std::vector<const Setting*> settings;
  const google::protobuf::Descriptor& type = *v1::PoolConfig::descriptor();
  settings.reserve(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) settings.push_back(type.field(i));
  return settings;
}

const Setting* FindSetting(const std::string& name) {
  const auto bare = [](const std::string& text) {
    return absl::AsciiStrToLower(absl::StrReplaceAll(text, {{"_", ""}, {"-", ""}}));
  };
  std::vector<std::string> known;
  for (const Setting* setting : AllSettings()) {
    if (bare(known.emplace_back(setting->name())) == bare(name)) return setting;
  }
  throw UsageError(
      fmt::format("no setting is named {}; there are {}", Quote(name), absl::StrJoin(known, ", ")));
}

void Assign(v1::PoolConfig& config, const Setting* setting, const std::string& text) {
  const auto& reflection = *v1::PoolConfig::GetReflection();
  const auto require = [&](bool valid, std::string_view expected) {
    if (valid) return;
    throw UsageError(fmt::format("{} must be {}, not {}", setting->name(), expected, Quote(text)));
  };
  if (reflection.HasField(config, setting)) {
    throw UsageError(fmt::format("{} is given more than once", setting->name()));
  }
  if (setting->cpp_type() == Setting::CPPTYPE_BOOL) {
    bool value = false;
    require(absl::SimpleAtob(text, &value), "true or false");
    reflection.SetBool(&config, setting, value);
  } else if (setting->cpp_type() == Setting::CPPTYPE_INT32) {
    int32_t value = 0;
    require(absl::SimpleAtoi(text, &value), "a whole number");
    reflection.SetInt32(&config, setting, value);
  } else {
    const std::optional<Duration> value =
        ParseDuration(text == "-1" || text == "off" ? "-1s" : text);
    require(value.has_value(), "a duration with its unit, such as 500ms or 2m, or -1");
    reflection.MutableMessage(&config, setting)->CopyFrom(ToProto(*value));
  }
}

// In a form that Assign reads back exactly.
std::string FormatSetting(const v1::PoolConfig& config, const Setting* setting) {
  const auto& reflection = *v1::PoolConfig::GetReflection();
  if (setting->cpp_type() == Setting::CPPTYPE_BOOL) {
    return reflection.GetBool(config, setting) ? "true" : "false";
  }
  if (setting->cpp_type() == Setting::CPPTYPE_INT32) {
    return std::to_string(reflection.GetInt32(config, setting));
  }
  google::protobuf::Duration value;
  value.CopyFrom(reflection.GetMessage(config, setting));
  if (ToSeconds(value) < 0) return "-1";
  return absl::FormatDuration(absl::Seconds(value.seconds()) + absl::Nanoseconds(value.nanos()));
}

// Asks for the settings or changes them, and prints those in `shown` as they then stand.
template <typename Response>
ExitCode CallAndShow(const Arguments& arguments, const google::protobuf::Message& request,
                     const std::vector<const Setting*>& shown) {
  return RunAdminCall<Response>(arguments, request, [&](const Response& response) {
    Table table({"SETTING", "VALUE", "SOURCE"});
    for (const Setting* setting : shown) {
      if (!v1::PoolConfig::GetReflection()->HasField(response.config(), setting)) continue;
      const std::string name(setting->name());
      const bool overridden = std::ranges::count(response.overridden(), name) > 0;
      table.Add({name, FormatSetting(response.config(), setting),
                 overridden ? "overridden" : "configuration"});
    }
    return table.Render();
  });
}

ExitCode RunConfigGet(const Arguments& arguments) {
  std::vector<const Setting*> shown;
  std::ranges::transform(arguments.List("SETTING"), std::back_inserter(shown), FindSetting);
  return CallAndShow<v1::GetPoolConfigResponse>(arguments,
                                                RequestFrom<v1::GetPoolConfigRequest>(arguments),
                                                shown.empty() ? AllSettings() : shown);
}

ExitCode RunConfigSet(const Arguments& arguments) {
  auto request = RequestFrom<v1::UpdatePoolConfigRequest>(arguments);
  *request.mutable_config() = ParsePoolConfig(arguments.List("CHANGE"));
  std::vector<const Setting*> changed;
  v1::PoolConfig::GetReflection()->ListFields(request.config(), &changed);
  return CallAndShow<v1::UpdatePoolConfigResponse>(arguments, request, changed);
}

}  // namespace

v1::PoolConfig ParsePoolConfig(const std::vector<std::string>& words) {
  v1::PoolConfig config;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const size_t equals = word->find('=');
    const Setting* const setting = FindSetting(word->substr(0, equals));
    if (equals != std::string::npos) {
      Assign(config, setting, word->substr(equals + 1));
    } else if (++word != words.end()) {
      Assign(config, setting, *word);
    } else {
      throw UsageError(fmt::format("{0} has no value: write {0}=VALUE", setting->name()));
    }
  }
  return config;
}

Command ConfigCommand() {
  return {
      .name = "config",
      .summary = "Show or change the pools' settings while they run",
      .subcommands =
          {
              {"get",
               "Show the settings",
               {{.name = "SETTING", .help = "Only these", .repeated = true}},
               "cisternctl config get\n"
               "cisternctl --cache sessions config get max_wait",
               RunConfigGet},
              {"set",
               "Change settings until a restart, or until the file changes them",
               {{.name = "CHANGE", .help = "SETTING=VALUE", .required = true, .repeated = true}},
               "cisternctl config set max_total_per_key=128 max_wait=500ms\n"
               "cisternctl --all --cache sessions config set max_lifetime=-1",
               RunConfigSet},
          },
  };
}

}  // namespace cistern::cli
