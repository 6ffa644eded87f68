#include "tests/faults/near_trial.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <stdexcept>
#include <thread>
#include <tuple>
#include <utility>

#include "tests/support/replication.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

constexpr int kNearCallers = 4;
constexpr int kCurrentKeys = 16;
constexpr int kWritesPerKey = 4;
constexpr int kCallsPerWrite = 4;

std::string NearConfig(const std::string& url, const std::string& cache_keys) {
  return OneCache(url, cache_keys + kShortTimeouts + "near_cache: {max_ttl: -1}", "io_threads: 2");
}

}  // namespace

NearTrial::NearTrial(const std::string& url, const std::string& cache_keys, Servers servers,
                     std::vector<std::string> hash_tags)
    : servers_(std::move(servers)),
      hash_tags_(std::move(hash_tags)),
      cisterns_{CisternProcess(NearConfig(url, cache_keys)),
                CisternProcess(NearConfig(url, cache_keys))} {}

std::string NearTrial::KeyAt(std::int64_t number) const {
  return "{" + hash_tags_[number % std::ssize(hash_tags_)] + "}" + std::to_string(number);
}

std::string NearTrial::CurrentKey(std::mt19937& random) const {
  return KeyAt(write_count_ / kWritesPerKey + static_cast<std::int64_t>(random() % kCurrentKeys));
}

// Any call may fail.
void NearTrial::CallUntil(const std::stop_token& stop, const Client& cistern, unsigned seed) {
  for (std::mt19937 random(seed); !stop.stop_requested(); ++call_count_) {
    const auto choice = random() % 32;
    if (choice == 0) {
      cistern.Set(CurrentKey(random), std::to_string(random()));
    } else if (choice == 1) {
      cistern.Call(&CacheRpc::Delete, "key: '" + CurrentKey(random) + "'");
    } else if (choice < 10) {
      v1::GetManyRequest request;
      for (int i = 0; i < 4; ++i) request.add_keys(CurrentKey(random));
      cistern.Call(&CacheRpc::GetMany, request);
    } else {
      cistern.Get(CurrentKey(random));
    }
  }
}

void NearTrial::WriteUntil(const std::stop_token& stop, unsigned seed) {
  for (std::mt19937 random(seed); !stop.stop_requested(); ++write_count_) {
    WriteDirectly(CurrentKey(random), std::to_string(random()));
    const std::int64_t goal = call_count_ + kCallsPerWrite;
    // Writes go on, more slowly, while the callers are held up.
    std::ignore = WaitUntil([&] { return call_count_ >= goal; }, std::chrono::milliseconds(20));
  }
}

// Offers the write to every node, so that a replaced primary takes it for as long as it will.
void NearTrial::WriteDirectly(const std::string& key, const std::string& value) const {
  for (const RedisServer* node : servers_.nodes) {
    try {
      const RedisReply reply = node->Connect().Run({"SET", key, value});
      if (!reply.text.starts_with("ASK ")) continue;
      for (const RedisServer* target : servers_.nodes) {
        if (!reply.text.ends_with(":" + std::to_string(target->port()))) continue;
        RedisClient client = target->Connect();
        client.Run({"ASKING"});
        client.Run({"SET", key, value});
      }
    } catch (const std::runtime_error&) {
      continue;  // The node is down.
    }
  }
}

void NearTrial::LetRun() const {
  const std::int64_t goal = write_count_ + 50;
  EXPECT_TRUE(WaitUntil([&] { return write_count_ >= goal; }));
}

void NearTrial::CutConnections() const {
  for (RedisServer* node : servers_.nodes) {
    MustRun(*node, {"ACL", "SETUSER", "default", "-client|tracking"});
    for (const ClientRow& row : node->Clients()) {
      node->Command("CLIENT", "KILL", "ID", row.at("id"));
    }
  }
  LetRun();
  for (RedisServer* node : servers_.nodes) MustRun(*node, {"ACL", "SETUSER", "default", "+@all"});
}

std::string NearTrial::FindFlaw(const Client& cistern) const {
  const auto misses = [&] {
    return cistern.Call(&AdminRpc::GetNearCacheStats)->caches(0).miss_count();
  };
  const std::int64_t misses_before = misses();
  const std::int64_t key_count = write_count_ / kWritesPerKey + kCurrentKeys;
  const std::int64_t tag_count = std::ssize(hash_tags_);
  for (std::int64_t tag = 0; tag < std::min(tag_count, key_count); ++tag) {
    v1::GetManyRequest request;
    std::vector<std::string> mget = {"MGET"};
    for (std::int64_t number = tag; number < key_count; number += tag_count) {
      request.add_keys(mget.emplace_back(KeyAt(number)));
    }
    const auto read = cistern.Call(&CacheRpc::GetMany, request);
    if (!read.ok()) return read.message;
    const RedisReply truth = MustRun(servers_.primary_of(request.keys(0)), mget);
    for (int i = 0; i < request.keys_size(); ++i) {
      if (read->results(i).value() == truth.items[i].text) continue;
      return request.keys(i) + " is '" + read->results(i).value() + "', but Redis has '" +
             truth.items[i].text + "'";
    }
  }
  return misses() == misses_before ? "" : "some keys are not kept";
}

void NearTrial::Inflict(const Trial::Faults& faults) {
  std::mt19937 random(FaultSeed());
  for (const std::string& name : SeededOrder(faults)) {
    std::cout << "seed " << FaultSeed() << ": " << name << '\n' << std::flush;
    {
      std::vector<std::jthread> load;
      load.emplace_back(
          [this, seed = random()](const std::stop_token& stop) { WriteUntil(stop, seed); });
      for (int i = 0; i < kNearCallers; ++i) {
        load.emplace_back([this, i, seed = random()](const std::stop_token& stop) {
          CallUntil(stop, cisterns_[i % 2], seed);
        });
      }
      LetRun();
      faults.at(name)();
      LetRun();
    }
    for (const CisternProcess& cistern : cisterns_) {
      std::string flaw;
      ASSERT_TRUE(WaitUntil([&] { return (flaw = FindFlaw(cistern)).empty(); }))
          << "seed " << FaultSeed() << ", after \"" << name << "\": " << flaw;
    }
  }
  std::cout << "checked " << write_count_ / kWritesPerKey + kCurrentKeys << " keys after "
            << call_count_ << " calls\n";
}

}  // namespace cistern::test
