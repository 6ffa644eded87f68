#include "redis/discovery/replies.h"

#include <algorithm>
#include <limits>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "redis/protocol/server_error.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::redis {
namespace {

constexpr std::size_t kMaxHostName = 255;
constexpr std::size_t kMaxReplicasOfShard = 64;

std::optional<std::int64_t> NumberIn(const Reply& reply) {
  std::int64_t number = reply.integer;
  if (reply.is_integer() || absl::SimpleAtoi(reply.text, &number)) return number;
  return std::nullopt;
}

std::optional<Address> AnnouncedAddress(std::string_view host, const Reply& port) {
  const auto is_host_character = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view(".-_:%").find(c) != std::string_view::npos;
  };
  const std::int64_t number = NumberIn(port).value_or(0);
  if (host.empty() || host.size() > kMaxHostName || !std::ranges::all_of(host, is_host_character) ||
      number < 1 || number > std::numeric_limits<std::uint16_t>::max()) {
    return std::nullopt;
  }
  return Address{.host = std::string(host), .port = static_cast<std::uint16_t>(number)};
}

// `node` is the endpoint, the port, the id and, from Redis 7, the node's other names.
std::optional<Address> ClusterNodeAddress(const Reply& node, std::string_view asked_host) {
  if (node.items.size() < 2) return std::nullopt;
  std::string_view host = node.items[0].text;
  // A node that should announce a host name, and has none.
  if (host == "?" && node.items.size() > 3) host = node.items[3].Field("ip").text;
  return AnnouncedAddress(node.items[0].text.empty() ? asked_host : host, node.items[1]);
}

std::optional<Slot> SlotIn(const Reply& reply) {
  if (!reply.is_integer() || reply.integer < 0 ||
      std::cmp_greater_equal(reply.integer, kSlotCount)) {
    return std::nullopt;
  }
  return static_cast<Slot>(reply.integer);
}

void KeepReplica(const std::optional<Address>& replica, const Address& primary,
                 std::vector<Address>& replicas) {
  if (!replica || *replica == primary || replicas.size() == kMaxReplicasOfShard) return;
  const auto place = std::ranges::lower_bound(replicas, *replica);
  if (place == replicas.end() || *place != *replica) replicas.insert(place, *replica);
}

absl::Status MalformedReply(std::string_view command) {
  return MakeError(Reason::kRedisError, fmt::format("the reply to {} is malformed", command));
}

bool HasWord(const std::string& text, std::string_view word) {
  const std::vector<std::string> words = absl::StrSplit(text, ' ');
  return std::ranges::count(words, word) > 0;
}

}  // namespace

absl::StatusOr<Layout> ParseClusterSlots(const Reply& reply, std::string_view asked_host) {
  if (reply.is_error()) return Annotate(FromServerError(reply.text), "CLUSTER SLOTS");
  if (!reply.is_array()) return MalformedReply("CLUSTER SLOTS");

  // Each row is the first slot, the last, the primary and its replicas.
  std::map<std::pair<Slot, Slot>, const Reply*> rows;
  for (const Reply& row : reply.items) {
    if (row.items.size() < 3) return MalformedReply("CLUSTER SLOTS");
    const auto first = SlotIn(row.items[0]);
    const auto last = SlotIn(row.items[1]);
    if (!first || !last || *first > *last || !rows.emplace(std::pair(*first, *last), &row).second) {
      return MalformedReply("CLUSTER SLOTS");
    }
  }

  std::map<Address, Layout::Shard> shards;
  int next_slot = 0;
  for (const auto& [range, row] : rows) {
    if (range.first < next_slot) return MalformedReply("CLUSTER SLOTS");
    next_slot = range.second + 1;
    const auto primary = ClusterNodeAddress(row->items[2], asked_host);
    if (!primary) continue;
    Layout::Shard& shard = shards[*primary];
    shard.primary = *primary;
    if (!shard.slots.empty() && shard.slots.back().second + 1 == range.first) {
      shard.slots.back().second = range.second;
    } else {
      shard.slots.push_back(range);
    }
    for (std::size_t i = 3; i < row->items.size(); ++i) {
      KeepReplica(ClusterNodeAddress(row->items[i], asked_host), *primary, shard.replicas);
    }
  }
  if (shards.empty()) {
    return MakeError(Reason::kRedisNotReady, rows.empty() ? Cause::kNoSlots : Cause::kUnknown,
                     rows.empty() ? "it knows of no slots; has the cluster been created?"
                                  : "it gives no address for any primary");
  }
  Layout layout;
  for (auto& entry : shards) layout.shards.push_back(std::move(entry.second));
  return layout;
}

ClusterHealth ParseClusterInfo(const Reply& reply) {
  ClusterHealth health;
  for (auto line : absl::StrSplit(reply.text, "\r\n")) {
    std::int64_t epoch = 0;
    if (line == "cluster_state:fail") health.down = true;
    if (absl::ConsumePrefix(&line, "cluster_current_epoch:") && absl::SimpleAtoi(line, &epoch)) {
      health.epoch = epoch;
    }
  }
  return health;
}

absl::StatusOr<Address> ParsePrimaryAddress(const Reply& reply, std::string_view master) {
  constexpr std::string_view kCommand = "SENTINEL GET-MASTER-ADDR-BY-NAME";
  if (reply.is_error()) return Annotate(FromServerError(reply.text), kCommand);
  if (reply.is_nil()) {
    return MakeError(
        Reason::kRedisNotReady, Cause::kUnknownMaster,
        fmt::format("it knows no master named '{}'; check sentinel.master", Printable(master)));
  }
  if (reply.items.size() != 2) return MalformedReply(kCommand);
  auto address = AnnouncedAddress(reply.items[0].text, reply.items[1]);
  if (!address) return MalformedReply(kCommand);
  return *std::move(address);
}

std::optional<std::int64_t> ParseConfigEpoch(const Reply& reply) {
  return NumberIn(reply.Field("config-epoch"));
}

std::vector<Address> ParseHealthyReplicas(const Reply& reply, const Address& primary) {
  std::vector<Address> replicas;
  for (const Reply& row : reply.items) {
    // Any further flag is a fault or a failover. Names are not compared: a replica may know its
    // primary by another than the sentinel does.
    if (row.Field("flags").text == "slave" && row.Field("role-reported").text == "slave" &&
        row.Field("master-link-status").text == "ok") {
      KeepReplica(AnnouncedAddress(row.Field("ip").text, row.Field("port")), primary, replicas);
    }
  }
  return replicas;
}

bool IsEventOf(const Reply& push, std::string_view master) {
  return push.items.size() == 3 && push.items[0].text == "message" &&
         HasWord(push.items[2].text, master);
}

}  // namespace cistern::redis
