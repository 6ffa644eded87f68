#include "cache/near/near_writes.h"

#include <span>
#include <string_view>

namespace cistern::cache {

void NearWrites::Add(const std::shared_ptr<NearCache>& near, const redis::CommandBatch& batch,
                     std::size_t first) {
  if (near == nullptr) return;
  for (const redis::Command& command : std::span(batch.commands).subspan(first)) {
    if (command.nature == redis::Nature::kRead || all_keys_) continue;
    if (near_ == nullptr) near_ = near;
    if (command.writes_all_keys || writes_.size() + command.key_count > kMostKeys) {
      all_keys_ = true;
      return near->store().BeginFlush();
    }
    for (const std::string_view key : batch.KeysOf(command)) {
      if (near->Wants(key)) writes_.push_back(near->store().BeginWrite(key));
    }
  }
}

void NearWrites::Release() {
  if (empty()) return;
  for (const std::uint64_t write : writes_) near_->store().EndWrite(write);
  if (all_keys_) near_->store().EndFlush();
  near_.reset();
  writes_.clear();
  all_keys_ = false;
}

}  // namespace cistern::cache
