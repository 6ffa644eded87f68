// Runs seeded operations through Cistern, and the plain commands that they stand for on a second
// Redis. Both must answer alike, and be left with the same data and expiry.

#include <spdlog/fmt/fmt.h>

#include <cstdlib>
#include <functional>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "tests/end_to_end/topologies/topology_fixtures.h"
#include "tests/support/service/multiplex_client.h"

namespace cistern::test {
namespace {

class CollectionModel {
 public:
  static constexpr int kKeys = 4;
  static std::string Key(std::size_t number) { return fmt::format("key{}", number); }

  // The next operation, which it also runs. Returns the result that Cistern must give.
  v1::Result Next(v1::Operation& operation, const std::string& key) {
    key_ = key;
    v1::Result result;
    failure_.clear();
    switch (Below(11)) {
      case 0:
        HashGet(*Keyed(operation.mutable_hash_get()), *result.mutable_hash_get());
        break;
      case 1:
        HashSet(*Keyed(operation.mutable_hash_set()), *result.mutable_hash_set());
        break;
      case 2:
        HashDelete(*Keyed(operation.mutable_hash_delete()), *result.mutable_hash_delete());
        break;
      case 3:
        HashIncrement(*Keyed(operation.mutable_hash_increment()), *result.mutable_hash_increment());
        break;
      case 4:
        Add(*Keyed(operation.mutable_sorted_set_add()), *result.mutable_sorted_set_add());
        break;
      case 5:
        Increment(*Keyed(operation.mutable_sorted_set_increment()),
                  *result.mutable_sorted_set_increment());
        break;
      case 6:
        Remove(*Keyed(operation.mutable_sorted_set_remove()), *result.mutable_sorted_set_remove());
        break;
      case 7:
        Range(*Keyed(operation.mutable_sorted_set_range()), *result.mutable_sorted_set_range());
        break;
      case 8:
        Rank(*Keyed(operation.mutable_sorted_set_rank()), *result.mutable_sorted_set_rank());
        break;
      default:
        if (Below(3) > 0) return Next(operation, key);
        Keyed(operation.mutable_delete_());
        result.mutable_delete_()->set_deleted(Run({"DEL", key_}).integer == 1);
    }
    if (!failure_.empty()) result.mutable_error()->set_redis_error(failure_);
    return result;
  }

  std::size_t Below(std::size_t count) { return random_() % count; }
  RedisServer& redis() { return redis_; }

 private:
  using Words = std::vector<std::string>;

  static std::string Exact(double score) { return fmt::format("{:.17g}", score); }
  static double Number(const RedisReply& reply) { return std::strtod(reply.text.c_str(), nullptr); }

  template <typename Request>
  Request* Keyed(Request* request) const {
    request->set_key(key_);
    return request;
  }
  std::string Name() { return Words{"a", "b", "", std::string("\0\xff", 2), "e e"}[Below(5)]; }
  double Score() {
    using Limits = std::numeric_limits<double>;
    return std::vector{0.1,
                       -2.5,
                       1.0 / 3,
                       7.0,
                       1e300,
                       9007199254740994.0,
                       Limits::denorm_min(),
                       Limits::infinity(),
                       -Limits::infinity()}[Below(9)];
  }

  RedisReply Run(const Words& words) {
    RedisReply reply = redis_.Run(words);
    if (reply.error()) failure_ = reply.text.substr(0, reply.text.find(' '));
    return reply;
  }

  // TTLs are whole thousands of seconds, and the cache's default is 9,000.
  RedisReply Write(auto& request, const Words& words) {
    const std::size_t choice = Below(4);
    if (choice == 0) request.set_persist(true);
    if (choice > 1) request.mutable_ttl()->set_seconds(static_cast<int>(choice) * 1000);
    request.set_refresh_ttl(Below(3) == 0);
    const bool due = request.refresh_ttl() || redis_.Command("EXISTS", key_) == 0;
    RedisReply reply = Run(words);
    if (due && !reply.error()) {
      Run(choice == 0 ? Words{"PERSIST", key_}
                      : Words{"EXPIRE", key_, std::to_string(choice == 1 ? 9000 : choice * 1000)});
    }
    return reply;
  }

  void HashGet(v1::HashGetRequest& request, v1::HashGetResponse& response) {
    for (std::size_t i = Below(3); i > 0; --i) request.add_fields(Name());
    Words fields(request.fields().begin(), request.fields().end());
    const RedisReply all = Run({"HKEYS", key_});
    if (fields.empty()) {
      for (const RedisReply& field : all.items) fields.push_back(field.text);
    }
    response.set_found(!all.items.empty());
    for (const std::string& field : fields) {
      const RedisReply value = Run({"HGET", key_, field});
      if (value.nil()) continue;
      v1::HashEntry& entry = *response.add_entries();
      entry.set_field(field);
      entry.set_value(value.text);
    }
    if (Below(3) > 0) return;
    request.mutable_ttl()->set_seconds(5000);
    if (!all.error()) Run({"EXPIRE", key_, "5000"});
  }

  void HashSet(v1::HashSetRequest& request, v1::HashSetResponse& response) {
    Words words = {"HSET", key_};
    for (std::size_t i = 1 + Below(3); i > 0; --i) {
      v1::HashEntry& entry = *request.add_entries();
      entry.set_field(words.emplace_back(Name()));
      entry.set_value(words.emplace_back(Below(2) == 0 ? Name() : "12"));
    }
    response.set_added_count(Write(request, words).integer);
  }

  void HashDelete(v1::HashDeleteRequest& request, v1::HashDeleteResponse& response) {
    Words words = {"HDEL", key_};
    for (std::size_t i = 1 + Below(3); i > 0; --i) request.add_fields(words.emplace_back(Name()));
    response.set_deleted_count(Run(words).integer);
  }

  void HashIncrement(v1::HashIncrementRequest& request, v1::HashIncrementResponse& response) {
    request.set_field(Name());
    const std::int64_t delta =
        std::vector<std::int64_t>{1, 0, -7, (std::int64_t{1} << 62) + 1}[Below(4)];
    if (delta != 1) request.set_delta(delta);
    response.set_value(
        Write(request, {"HINCRBY", key_, request.field(), std::to_string(delta)}).integer);
  }

  void Add(v1::SortedSetAddRequest& request, v1::SortedSetAddResponse& response) {
    Words words = {"ZADD", key_};
    const std::size_t condition = Below(3);
    request.set_if_greater(condition == 1);
    request.set_if_less(condition == 2);
    if (condition > 0) words.emplace_back(condition == 1 ? "GT" : "LT");
    for (std::size_t i = 1 + Below(4); i > 0; --i) {
      v1::ScoredMember& member = *request.add_members();
      member.set_score(Score());
      member.set_member(Name());
      words.insert(words.end(), {Exact(member.score()), member.member()});
    }
    response.set_added_count(Write(request, words).integer);
  }

  void Increment(v1::SortedSetIncrementRequest& request, v1::SortedSetIncrementResponse& response) {
    request.set_member(Name());
    if (Below(3) > 0) request.set_delta(Score());
    response.set_score(
        Number(Write(request, {"ZINCRBY", key_, Exact(request.has_delta() ? request.delta() : 1),
                               request.member()})));
  }

  void Remove(v1::SortedSetRemoveRequest& request, v1::SortedSetRemoveResponse& response) {
    Words words = {"ZREM", key_};
    for (std::size_t i = 1 + Below(2); i > 0; --i) request.add_members(words.emplace_back(Name()));
    response.set_removed_count(Run(words).integer);
  }

  void Range(v1::SortedSetRangeRequest& request, v1::SortedSetRangeResponse& response) {
    if (Below(3) == 0) request.set_min_score(Score());
    if (Below(3) == 0) request.set_max_score(Score());
    request.set_reverse(Below(2) == 0);
    request.set_offset(static_cast<int>(Below(3)));
    request.set_limit(static_cast<int>(Below(4)));
    const auto all =
        Run({request.reverse() ? "ZREVRANGE" : "ZRANGE", key_, "0", "-1", "WITHSCORES"}).items;
    std::int64_t skipped = 0;
    for (std::size_t i = 0; i < all.size(); i += 2) {
      const double score = Number(all[i + 1]);
      if ((request.has_min_score() && score < request.min_score()) ||
          (request.has_max_score() && score > request.max_score()) ||
          skipped++ < request.offset() ||
          (request.limit() > 0 && response.members_size() == request.limit())) {
        continue;
      }
      v1::ScoredMember& member = *response.add_members();
      member.set_member(all[i].text);
      member.set_score(score);
    }
  }

  void Rank(v1::SortedSetRankRequest& request, v1::SortedSetRankResponse& response) {
    request.set_member(Name());
    request.set_reverse(Below(2) == 0);
    const RedisReply rank = Run({request.reverse() ? "ZREVRANK" : "ZRANK", key_, request.member()});
    response.set_found(!rank.nil());
    response.set_rank(rank.integer);
    response.set_score(Number(Run({"ZSCORE", key_, request.member()})));
  }

  RedisServer redis_;
  std::mt19937 random_{static_cast<unsigned>(std::getenv("CISTERN_TEST_SEED") != nullptr
                                                 ? std::stoul(std::getenv("CISTERN_TEST_SEED"))
                                                 : 1)};
  std::string key_;
  std::string failure_;
};

std::string StateOfCollection(RedisServer& redis, const std::string& key) {
  const bool is_hash = redis.Command("TYPE", key) == "hash";
  const RedisReply data =
      is_hash ? redis.Command("HGETALL", key) : redis.Command("ZRANGE", key, 0, -1, "WITHSCORES");
  const std::int64_t ttl = redis.Command("TTL", key).integer;
  return fmt::format("{} {}", testing::PrintToString(data), ttl < 0 ? ttl : (ttl + 500) / 1000);
}

// Operations travel in plain batches, in atomic ones, and on a Multiplex stream.
void CheckAgainstTheModel(const std::string& url, const std::string& keys,
                          const std::function<RedisServer&(const std::string&)>& primary_of) {
  const CisternProcess cistern(OneCache(url, keys + kLongTimeouts + "default_ttl: 9000s"));
  MultiplexClient stream(cistern, {.deadline = 4 * kPatience});
  CollectionModel model;
  int failures = 0;
  for (int round = 0; round < 300; ++round) {
    v1::BatchRequest batch;
    batch.set_atomic(round % 3 == 0);
    const std::string key = CollectionModel::Key(model.Below(CollectionModel::kKeys));
    std::vector<v1::Result> expected;
    for (std::size_t i = 1 + model.Below(8); i > 0; --i)
      expected.push_back(model.Next(*batch.add_operations(), key));

    v1::BatchResponse got;
    if (round % 3 == 2) {
      v1::MultiplexRequest request;
      *request.mutable_operations() = batch.operations();
      const std::uint64_t first = stream.Send(request);
      for (std::size_t i = 0; i < expected.size(); ++i)
        *got.add_results() = stream.Await(first + i);
    } else {
      got = cistern.Call(&CacheRpc::Batch, batch).response;
    }
    ASSERT_EQ(got.results_size(), batch.operations_size()) << Summary(batch);
    for (int i = 0; i < got.results_size(); ++i) {
      v1::Result result = got.results(i);
      if (result.has_error()) {
        ++failures;
        ASSERT_THAT(result, IsError("REDIS_ERROR"));
        result.mutable_error()->clear_code();
        result.mutable_error()->clear_reason();
        result.mutable_error()->clear_message();
      }
      ASSERT_EQ(result.DebugString(), expected[i].DebugString())
          << "round " << round << ": " << Summary(batch.operations(i));
    }
    ASSERT_EQ(StateOfCollection(primary_of(key), key), StateOfCollection(model.redis(), key))
        << "round " << round << ": " << Summary(batch);
  }
  EXPECT_GT(failures, 50);
  EXPECT_LT(failures, 700);
}

TEST(CollectionModelTest, OnOneServer) {
  RedisServer redis;
  CheckAgainstTheModel(redis.url(), "",
                       [&](const std::string& /*key*/) -> RedisServer& { return redis; });
}

TEST(CollectionModelTest, InACluster) {
  const RedisCluster cluster;
  CheckAgainstTheModel(cluster.url(), cluster.keys(), [&](const std::string& key) -> RedisServer& {
    return cluster.PrimaryOf(key);
  });
}

TEST(CollectionModelTest, UnderSentinel) {
  const SentinelGroup group;
  CheckAgainstTheModel(group.url(), group.keys(),
                       [&](const std::string& /*key*/) -> RedisServer& { return group.node(0); });
}

}  // namespace
}  // namespace cistern::test
