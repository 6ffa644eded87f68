// The keys of `caches.NAME.scripts.NAME`.

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "cache/builtin_scripts.h"
#include "redis/io/secret_file.h"
#include "service/config/keys/keys.h"
#include "service/config/table/values.h"

namespace cistern::service::settings {
namespace {

// Every run sends it to Redis.
constexpr std::size_t kMaxScriptBytes = std::size_t{64} << 10;

absl::StatusOr<std::string> ParseLua(std::string_view text) {
  const absl::string_view lua = absl::StripAsciiWhitespace({text.data(), text.size()});
  if (lua.empty()) return absl::InvalidArgumentError("the script is empty");
  if (text.size() > kMaxScriptBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("the script has over ", kMaxScriptBytes, " bytes"));
  }
  // Lua reads both line ends alike, but Redis would take the CR as part of a #!lua line.
  return absl::StrReplaceAll(std::string(text), {{"\r\n", "\n"}});
}

absl::StatusOr<std::string> ReadLuaFile(const std::string& path) {
  absl::StatusOr<std::string> text = redis::ReadTextFile(path, kMaxScriptBytes);
  if (!text.ok()) return text;
  text = ParseLua(*text);
  return text.ok() ? text : redis::UnusableFile(path, std::string(text.status().message()));
}

void CheckOneSource(const Section& script, cache::Script& /*read*/) {
  int sources = 0;
  for (const char* key : {"source", "source_file", "builtin"}) sources += script[key] ? 1 : 0;
  if (sources > 1) script.whole().Fail("give only one of source, source_file and builtin");
}

}  // namespace

Type<cache::Script> ScriptKeys() {
  using cache::Access;
  using cache::Script;
  const auto builtin =
      Choice<std::string>({{"token_bucket", std::string(cache::kTokenBucketScript)},
                           {"lock", std::string(cache::kLockScript)}});
  const auto access = Choice<Access>({{"read", Access::kRead}, {"write", Access::kWrite}});
  return SectionOf<Script>({
      .name = "script",
      .keys =
          {
              {"source", At(&Script::source, Scalar<std::string>("text", ParseLua)), kApplies,
               "The script's Lua."},
              {"source_file",
               KeptFile(&Script::source_file, &Script::source_in_file, ReadLuaFile, "script.lua"),
               kApplies, "A file with the script's Lua."},
              {"builtin", At(&Script::builtin, builtin), kApplies,
               "One of the scripts that come with Cistern."},
              {"access", At(&Script::access, access), kApplies,
               "The access that a caller needs to run it."},
          },
      .needed = {{"source", "source_file", "builtin"}},
      .rules = {CheckOneSource},
      .example = "{source_file: FILE}",
  });
}

}  // namespace cistern::service::settings
