#include "tests/routing/model_servers.h"

#include <bit>

#include "absl/strings/str_cat.h"

namespace cistern::redis::test {

ModelServers::ModelServers(bool cluster) : cluster_(cluster) {
  for (int slot = 0; slot < kModelSlots; ++slot) slots_[slot].owner = slot % shard_count();
}

std::string ModelServers::Refusal(int node, const ModelOperation& operation, bool asking,
                                  bool reads_on_replicas) const {
  if (cluster_ && operation.keys != 0) {
    std::string error = Redirection(node, operation, asking, reads_on_replicas);
    if (!error.empty()) return error;
  }
  if (!cluster_ && operation.writes && node != primaries_[0]) return "READONLY a replica";
  const std::string_view word = refusals_[node];
  if (word.empty() || (word == "NOREPLICAS" && (!operation.writes || operation.idle_script)))
    return "";
  return std::string(word) + " for now";
}

std::string ModelServers::Redirection(int node, const ModelOperation& operation, bool asking,
                                      bool reads_on_replicas) const {
  const int first_key = std::countr_zero(operation.keys);
  const SlotState& slot = slots_[first_key / 2];
  const unsigned touched = operation.keys >> (first_key / 2 * 2) << (operation.prelude ? 2 : 0);
  const unsigned moved = touched & slot.moved;
  const auto redirect = [&](const char* word, int shard) {
    return absl::StrCat(word, " ", SlotOf(kModelKeys[first_key]), " ",
                        AddressOfNode(primaries_[shard]).ToString());
  };
  if (node == primaries_[slot.owner]) {
    if (moved == 0) return "";
    return moved == touched ? redirect("ASK", slot.importer) : "TRYAGAIN some keys have moved";
  }
  if (asking && slot.importer >= 0 && node == primaries_[slot.importer]) {
    const bool lacks_some = std::popcount(touched) > 1 && moved != touched;
    return lacks_some ? "TRYAGAIN some keys have yet to move" : "";
  }
  if (reads_on_replicas && !operation.writes && node / 2 == slot.owner) return "";
  return redirect("MOVED", slot.owner);
}

std::shared_ptr<const PlainLayout> ModelServers::Describe() {
  if (layout_) return layout_;
  auto layout = std::make_shared<PlainLayout>();
  for (int shard = 0; shard < shard_count(); ++shard) {
    layout->shards.push_back(
        {primaries_[shard], {AddressOfNode(primaries_[shard] ^ 1)}, static_cast<Slot>(shard)});
  }
  if (cluster_) {
    layout->shard_of_slot.resize(kSlotCount);
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      layout->shard_of_slot[SlotOf(kModelKeys[2 * slot])] = slots_[slot].owner;
    }
  }
  return layout_ = layout;
}

void ModelServers::FailOver(int shard) {
  primaries_[shard] ^= 1;
  layout_ = nullptr;
}

void ModelServers::BeginMigration(int slot, int shard) {
  if (shard != slots_[slot].owner) slots_[slot].importer = shard;
}

void ModelServers::FinishMigration(int slot) {
  slots_[slot] = {.owner = slots_[slot].importer};
  layout_ = nullptr;
}

}  // namespace cistern::redis::test
