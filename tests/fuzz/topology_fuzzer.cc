#include <algorithm>

#include "redis/discovery/replies.h"
#include "tests/discovery/sound_layout.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/parse_replies.h"

void cistern::test::Fuzz(std::string_view input) {
  for (const redis::Reply& reply : ParseReplies(input)) {
    const auto layout = redis::ParseClusterSlots(reply, "asked");
    Require(!layout.ok() || IsSound(*layout), "a layout is sound");
    const auto primary = redis::ParsePrimaryAddress(reply, "main");
    Require(!primary.ok() || IsDialable(*primary), "a primary can be dialled");
    Require(std::ranges::all_of(redis::ParseHealthyReplicas(reply, {"a", 1}), IsDialable),
            "a replica can be dialled");
    redis::ParseClusterInfo(reply);
    redis::ParseConfigEpoch(reply);
    redis::IsEventOf(reply, "main");
  }
}
