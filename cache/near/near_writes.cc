#include "cache/near/near_writes.h"

#include <algorithm>
#include <span>
#include <string_view>

namespace cistern::cache {

void NearWrites::Add(const redis::CommandBatch& batch, std::size_t first) {
  for (const redis::Command& command : std::span(batch.commands).subspan(first)) {
    if (command.nature == redis::Nature::kRead || command.keeps_values) continue;
    if (audience_ == nullptr) audience_ = source_->Get();
    for (const auto& near : audience_->same_database) HoldBack(*near, batch, command);
    if (!command.other_database) continue;
    for (const auto& near : audience_->others) HoldBack(*near, batch, command);
  }
}

void NearWrites::HoldBack(NearCache& near, const redis::CommandBatch& batch,
                          const redis::Command& command) {
  const auto found = std::ranges::find(holds_, &near, &Hold::near);
  Hold& hold = found != holds_.end() ? *found : holds_.emplace_back(Hold{&near});
  if (hold.all_keys) return;
  if (command.writes_all_keys || hold.writes.size() + command.key_count > kMostKeys) {
    hold.all_keys = true;
    return near.store().BeginFlush();
  }
  for (const std::string_view key : batch.KeysOf(command)) {
    if (near.Wants(key)) hold.writes.push_back(near.store().BeginWrite(key));
  }
}

void NearWrites::Release() {
  if (empty()) return;
  if (const auto present = source_->Get(); present != audience_) {
    for (const auto& near : present->same_database) {
      if (std::ranges::count(audience_->same_database, near) == 0)
        near->store().Clear(Removal::kWritten);
    }
  }
  EndHolds();
  audience_.reset();
}

void NearWrites::EndHolds() {
  for (const Hold& hold : std::exchange(holds_, {})) {
    for (const std::uint64_t write : hold.writes) hold.near->store().EndWrite(write);
    if (hold.all_keys) hold.near->store().EndFlush();
  }
}

}  // namespace cistern::cache
