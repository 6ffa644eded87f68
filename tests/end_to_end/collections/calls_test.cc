// Hashes and sorted sets as calls of their own, and from cisternctl.

#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "tests/end_to_end/programs/printed.h"
#include "tests/support/service/fixtures.h"
#include "tests/support/temp_dir.h"

namespace cistern::test {
namespace {

using CollectionCallTest = ServiceFixture;

TEST_F(CollectionCallTest, TheLongestWriteGetsItsExpiry) {
  Proto<v1::HashSetRequest> set("key: 'h' ttl {seconds: 1000}");
  Proto<v1::SortedSetAddRequest> add("key: 'z' if_greater: true ttl {seconds: 1000}");
  for (int i = 0; i < 10'000; ++i) {
    set.message.add_entries()->set_field(std::to_string(i));
    add.message.add_members()->set_member(std::to_string(i));
  }
  EXPECT_THAT(cistern_.Call(&CacheRpc::HashSet, set), Replies("added_count: 10000"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::SortedSetAdd, add), Replies("added_count: 10000"));
  for (const char* key : {"h", "z"}) EXPECT_GT(redis_.Command("TTL", key).integer, 900);
  set.message.add_entries();
  EXPECT_THAT(cistern_.Call(&CacheRpc::HashSet, set),
              FailsWith("TOO_LARGE", HasSubstr("entries has 10001")));
  EXPECT_EQ(cistern_.Metrics().Sum("cistern_operations_total", {{"operation", "sorted_set_add"}}),
            1);
}

TEST_F(CollectionCallTest, BadInputIsNamedAndChangesNothing) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"hash_set {key: 'k'}", "entries must not be empty"},
      {"hash_set {entries {}}", "key must not be empty"},
      {"hash_set {key: 'k' entries {} persist: true ttl {seconds: 1}}", "ttl and persist"},
      {"hash_increment {key: 'k' ttl {}}", "ttl must be positive"},
      {"hash_get {key: 'k' ttl {seconds: -1}}", "ttl must be positive"},
      {"hash_delete {key: 'k'}", "fields must not be empty"},
      {"sorted_set_add {key: 'k'}", "members must not be empty"},
      {"sorted_set_add {key: 'k' members {} members {score: nan}}", "members[1].score"},
      {"sorted_set_add {key: 'k' members {} if_greater: true if_less: true}", "if_less"},
      {"sorted_set_increment {key: 'k' delta: nan}", "NaN"},
      {"sorted_set_remove {key: 'k'}", "members must not be empty"},
      {"sorted_set_range {key: 'k' max_score: nan}", "NaN"},
      {"sorted_set_range {key: 'k' limit: -1}", "negative"},
      {"increment {key: 'k' if_present: true ttl {seconds: 1}}", "if_present"},
      {"run_script {name: 'nope'}", "named 'nope'"}};
  for (const auto& [operation, cause] : cases) {
    EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, "atomic: true operations {" + operation + "}"),
                FailsWith("INVALID_REQUEST", HasSubstr(cause)));
  }
  EXPECT_EQ(redis_.Command("DBSIZE"), 0);
}

TEST_F(CollectionCallTest, IncrementIfPresentCreatesNothingAndIsExact) {
  EXPECT_THAT(cistern_.Call(&CacheRpc::Increment, "key: 'n' if_present: true"),
              Replies("found: false"));
  EXPECT_EQ(redis_.Command("DBSIZE"), 0);
  redis_.Command("SET", "n", "9007199254740992");
  EXPECT_THAT(cistern_.Call(&CacheRpc::Increment, "key: 'n' if_present: true"),
              Replies("found: true value: 9007199254740993"));
}

TEST_F(CollectionCallTest, AReaderMayOnlyRead) {
  const TempDir directory;
  directory.Write("token", "reader-token-0123456789");
  const CisternProcess reader(OneCache(redis_.url(), kLongTimeouts,
                                       "clients: {reader: {token_file: " + directory.Path("token") +
                                           ", caches: {default: read}}}"),
                              {.client = {.token = "reader-token-0123456789"}});
  const auto result = [&](const std::string& operation) {
    return reader.Call(&CacheRpc::Batch, "operations {" + operation + "}")->results(0);
  };
  for (const char* read : {"hash_get", "sorted_set_range", "sorted_set_rank"}) {
    EXPECT_THAT(result(read + std::string(" {key: 'k'}")), IsProto(read + std::string(" {}")));
  }
  for (const char* write :
       {"hash_set", "hash_delete", "hash_increment", "sorted_set_add", "sorted_set_increment",
        "sorted_set_remove", "get_or_claim", "fill", "extend_claim"}) {
    EXPECT_THAT(result(write + std::string(" {key: 'k'}")), IsError("NOT_ALLOWED"));
  }
  EXPECT_THAT(result("hash_get {key: 'k' ttl {seconds: 1}}"), IsError("NOT_ALLOWED"));
  EXPECT_THAT(reader.Open(&CacheRpc::DeleteMatching, "match: '*'").Read(),
              FailsWith("NOT_ALLOWED"));
}

// As docs/api.md lists them.
TEST_F(CollectionCallTest, EachWorksWithItsSmallestAcl) {
  const std::string expiring = " +eval +exists +pexpire";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"hash_set {key: 'h' entries {}}", "+hset"},
      {"hash_set {key: 'h' entries {} persist: true refresh_ttl: true}", "+hset +eval +persist"},
      {"hash_increment {key: 'h' field: 'n'}", "+hincrby"},
      {"hash_increment {key: 'h2' ttl {seconds: 99}}", "+hincrby +hget" + expiring},
      {"hash_get {key: 'h'}", "+hgetall"},
      {"hash_get {key: 'h' fields: 'n'}", "+hlen +hmget"},
      {"hash_get {key: 'h' ttl {seconds: 99}}", "+hgetall +eval +hlen +pexpire"},
      {"hash_delete {key: 'h' fields: 'n'}", "+hdel"},
      {"sorted_set_add {key: 'z' members {} ttl {seconds: 99}}", "+zadd" + expiring},
      {"sorted_set_increment {key: 'z'}", "+zincrby"},
      {"sorted_set_range {key: 'z' min_score: 0 reverse: true}", "+zrange"},
      {"sorted_set_rank {key: 'z'}", "+zrank +zscore"},
      {"sorted_set_rank {key: 'z' reverse: true}", "+zrevrank +zscore"},
      {"sorted_set_remove {key: 'z' members: ''}", "+zrem"},
      {"increment {key: 'k' if_present: true}", "+eval +get +incrby"},
      {"get_or_claim {key: 'k' refresh_before {seconds: 9999}}", "+eval +get +set +pttl +time"}};
  redis_.Command("SET", "k", "1", "EX", 999);
  redis_.Command("ACL", "SETUSER", "app", "on", ">secret", "~*");
  const CisternProcess confined(OneCache("redis://app:secret@" + redis_.address(), kLongTimeouts));
  const auto allow = [&](const std::string& commands) {
    redis_.Run(absl::StrSplit("ACL SETUSER app -@all " + commands, ' '));
  };
  v1::Result result;
  for (const auto& [operation, commands] : cases) {
    allow(commands);
    result = confined.Call(&CacheRpc::Batch, "operations {" + operation + "}")->results(0);
    EXPECT_FALSE(result.has_error()) << operation << Summary(result);
  }
  const std::string claim = "key: 'k' claim: '" + result.get_or_claim().refresh_claim() + "'";
  allow("+eval +get +pexpire");
  EXPECT_THAT(confined.Call(&CacheRpc::ExtendClaim, claim), Replies("extended: true"));
  allow("+eval +get +set +del +time");
  EXPECT_THAT(confined.Call(&CacheRpc::Fill, claim + " value: 'v'"), Replies("stored: true"));
}

TEST_F(CollectionCallTest, AWriteWhoseExpiryTheAclDeniesIsNotMade) {
  SKIP_ON_REDIS_6("redis.acl_check_cmd");
  redis_.Command("ACL", "SETUSER", "app", "on", ">secret", "~*");
  const CisternProcess confined(OneCache("redis://app:secret@" + redis_.address(), kLongTimeouts));
  for (const auto& [denied, expiry] : {std::pair{"-hget", "ttl {seconds: 99}"},
                                       {"-pexpire", "ttl {seconds: 99}"},
                                       {"-persist", "persist: true refresh_ttl: true"}}) {
    redis_.Command("ACL", "SETUSER", "app", "+@all", denied);
    EXPECT_THAT(confined.Call(&CacheRpc::HashIncrement, std::string("key: 'h' ") + expiry),
                FailsWith("REDIS_ERROR"));
    EXPECT_EQ(redis_.Command("DBSIZE"), 0) << denied;
  }
}

TEST_F(CollectionCallTest, CisternctlKeepsASession) {
  EXPECT_THAT(cistern_.Ctl({"hash", "set", "s", "user", "ada", "note", "a\tb", "--ttl", "1h"}),
              Prints("added 2 fields\n"));
  EXPECT_THAT(cistern_.Ctl({"hash", "incr", "s", "visits", "-2"}), Prints("-2\n"));
  EXPECT_THAT(cistern_.Ctl({"hash", "get", "s"}),
              Prints("user\tada\nnote\t\"a\\tb\"\nvisits\t-2\n"));
  EXPECT_THAT(cistern_.Ctl({"hash", "get", "s", "user", "--json", "--ttl", "2h"}),
              Prints(R"({"found":true,"entries":[{"field":"user","value":"ada"}]})"
                     "\n"));
  EXPECT_GT(redis_.Command("TTL", "s").integer, 3600);
  EXPECT_THAT(cistern_.Ctl({"hash", "del", "s", "note", "none"}), Prints("deleted 1 field\n"));
  EXPECT_THAT(cistern_.Ctl({"hash", "get", "absent"}),
              Complains(HasSubstr("not found: absent"), 1));
  EXPECT_THAT(cistern_.Ctl({"hash", "set", "s", "lonely"}),
              Complains(HasSubstr("has no value"), 2));
}

TEST_F(CollectionCallTest, CisternctlKeepsALeaderboard) {
  EXPECT_THAT(cistern_.Ctl({"zset", "add", "z", "ada", "0.1", "bob", "-inf", "cy", "7"}),
              Prints("added 3 members\n"));
  EXPECT_THAT(cistern_.Ctl({"zset", "incr", "z", "ada", "0.2"}), Prints("0.30000000000000004\n"));
  EXPECT_THAT(cistern_.Ctl({"zset", "range", "z", "--reverse", "--limit", "1"}), Prints("cy\t7\n"));
  EXPECT_THAT(cistern_.Ctl({"zset", "range", "z", "--max", "-1", "--json"}),
              Prints(R"({"members":[{"member":"bob","score":"-inf"}]})"
                     "\n"));
  EXPECT_THAT(cistern_.Ctl({"zset", "rank", "z", "cy"}), Prints("2\t7\n"));
  EXPECT_THAT(cistern_.Ctl({"zset", "del", "z", "cy"}), Prints("removed 1 member\n"));
  EXPECT_THAT(cistern_.Ctl({"zset", "rank", "z", "cy"}), Complains(HasSubstr("not found: cy"), 1));
  EXPECT_THAT(cistern_.Ctl({"zset", "add", "z", "5", "ada"}),
              Complains(HasSubstr("must be a number"), 2));
}

}  // namespace
}  // namespace cistern::test
