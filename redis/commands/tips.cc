#include "redis/commands/tips.h"

#include <string_view>
#include <utility>

namespace cistern::redis {
namespace {

constexpr std::pair<std::string_view, Spread::Reach> kRequestPolicies[] = {
    {"request_policy:all_shards", Spread::Reach::kEveryPrimary},
    {"request_policy:all_nodes", Spread::Reach::kEveryNode},
    {"request_policy:special", Spread::Reach::kFirstPrimary},
};

constexpr std::pair<std::string_view, Spread::Merge> kResponsePolicies[] = {
    {"response_policy:all_succeeded", Spread::Merge::kAllSucceeded},
    {"response_policy:one_succeeded", Spread::Merge::kOneSucceeded},
    {"response_policy:agg_sum", Spread::Merge::kSum},
    {"response_policy:agg_min", Spread::Merge::kMin},
    {"response_policy:agg_max", Spread::Merge::kMax},
    {"response_policy:agg_logical_and", Spread::Merge::kLogicalAnd},
    {"response_policy:agg_logical_or", Spread::Merge::kLogicalOr},
};

}  // namespace

Spread SpreadOfTips(const Reply& tips) {
  Spread spread;
  bool mergeable = true;
  for (const Reply& tip : tips.items) {
    for (const auto& [text, reach] : kRequestPolicies) {
      if (tip.text == text) spread.reach = reach;
    }
    if (!tip.text.starts_with("response_policy:")) continue;
    mergeable = false;
    for (const auto& [text, merge] : kResponsePolicies) {
      if (tip.text != text) continue;
      spread.merge = merge;
      mergeable = true;
    }
  }
  return spread.fans_out() && !mergeable ? Spread() : spread;
}

}  // namespace cistern::redis
