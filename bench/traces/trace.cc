#include "bench/traces/trace.h"

#include <lzma.h>

#include <array>
#include <fstream>
#include <iterator>
#include <memory>

#include "absl/status/status.h"
#include "cache/near/store/store.h"
#include "cache/settings.h"

namespace cistern::bench {
namespace {

constexpr std::size_t kLargestTrace = std::size_t{1} << 30;

absl::StatusOr<std::vector<std::uint8_t>> Unpack(const std::vector<std::uint8_t>& packed) {
  lzma_stream stream = LZMA_STREAM_INIT;
  const std::unique_ptr<lzma_stream, decltype(&lzma_end)> closer(&stream, lzma_end);
  lzma_ret result = lzma_stream_decoder(&stream, kLargestTrace, LZMA_CONCATENATED);
  stream.next_in = packed.data();
  stream.avail_in = packed.size();
  std::vector<std::uint8_t> bytes;
  while (result == LZMA_OK) {
    if (bytes.size() > kLargestTrace) return absl::OutOfRangeError("is over 1 GiB unpacked");
    std::array<std::uint8_t, 1 << 16> chunk;
    stream.next_out = chunk.data();
    stream.avail_out = chunk.size();
    result = lzma_code(&stream, LZMA_FINISH);
    bytes.insert(bytes.end(), chunk.data(), stream.next_out);
  }
  if (result != LZMA_STREAM_END) return absl::DataLossError("is not a whole xz file");
  return bytes;
}

}  // namespace

absl::StatusOr<Trace> LoadTrace(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return absl::NotFoundError("cannot be opened");
  const auto bytes = Unpack({std::istreambuf_iterator<char>(file), {}});
  if (!bytes.ok()) return bytes.status();
  if (bytes->empty() || bytes->size() % 4 != 0) {
    return absl::DataLossError("is not a series of 32-bit keys");
  }
  Trace trace{.name = path.stem().stem(), .keys = std::vector<std::uint32_t>(bytes->size() / 4)};
  for (std::size_t i = 0; i < bytes->size(); ++i) {
    trace.keys[i / 4] = trace.keys[i / 4] << 8 | (*bytes)[i];
  }
  return trace;
}

double HitRatio(const Trace& trace, std::string_view policy, std::uint32_t entries) {
  cache::Store store(
      {.max_bytes = SIZE_MAX, .max_entries = entries, .policy = std::string(policy)});
  const TimePoint now;
  for (const std::uint32_t& number : trace.keys) {
    const std::string_view key(reinterpret_cast<const char*>(&number), sizeof(number));
    if (store.Find(key, now, [](std::string_view) {}) == cache::Store::Lookup::kUnknown) {
      store.BeginFill(key, now, nullptr).fill->Fill({.found = true}, now);
    }
  }
  return 100 * static_cast<double>(store.Stats().hits) / static_cast<double>(trace.keys.size());
}

}  // namespace cistern::bench
