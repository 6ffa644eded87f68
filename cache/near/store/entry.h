#ifndef CISTERN_CACHE_NEAR_STORE_ENTRY_H_
#define CISTERN_CACHE_NEAR_STORE_ENTRY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "pool/clock.h"

namespace cistern::cache {

// What Redis said about a key.
struct Reading {
  bool found = false;
  std::string_view value;
  Duration ttl = kOff;  // What was left of the key's TTL; kOff if it has none.
};

// A key with its hash, which is computed once an operation.
struct HashedKey {
  static HashedKey Of(std::string_view text);

  std::string_view text;
  std::uint64_t hash;
};

// One kept reading: this header, then the key's and the value's bytes, in a single allocation.
// The policy's fields are guarded by its shard's lock, and the others by its SharedTable.
class Entry {
 public:
  struct Deleter {
    void operator()(Entry* entry) const { ::operator delete(entry); }
  };
  using Owner = std::unique_ptr<Entry, Deleter>;

  // REQUIRES: the key and the value are each under 4 GiB.
  static Owner Make(HashedKey key, const Reading& reading);

  // The memory that an entry of these sizes takes, with its share of the store's tables.
  static std::size_t Charge(std::size_t key_size, std::size_t value_size);

  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;

  HashedKey key() const { return {{bytes(), key_size_}, hash_}; }
  std::string_view value() const { return {bytes() + key_size_, value_size_}; }
  bool found() const { return found_; }
  std::size_t charge() const { return Charge(key_size_, value_size_); }

  // The store's.
  TimePoint key_expiry = kNever;  // When Redis will expire the key.
  TimePoint deadline = kNever;    // No later than `key_expiry`.
  std::uint32_t deadline_position = 0;

  // The policy's, to use as it likes.
  std::uint32_t position = 0;
  Entry* older = nullptr;
  Entry* newer = nullptr;
  double score = 0;
  std::uint8_t hits = 0;
  bool proven = false;

 private:
  Entry(HashedKey key, const Reading& reading);

  const char* bytes() const { return reinterpret_cast<const char*>(this + 1); }

  const bool found_;
  const std::uint32_t key_size_;
  const std::uint32_t value_size_;
  const std::uint64_t hash_;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_STORE_ENTRY_H_
