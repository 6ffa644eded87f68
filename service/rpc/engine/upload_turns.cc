#include "service/rpc/engine/upload_turns.h"

#include <chrono>
#include <utility>

namespace cistern::service::rpc {
namespace {

constexpr int kUploadsPerConnection = 4;
// A line that has not moved for this long lets one more start, since a proxy may carry the stalled
// uploads of some callers and the sound ones of others.
constexpr auto kStalledUploadTime = std::chrono::milliseconds(250);
constexpr std::size_t kLargeUpload = std::size_t{64} << 10;

}  // namespace

UploadTurns::Line& UploadTurns::Join(std::string peer, Upload& upload) {
  auto& [key, line] = *lines_.try_emplace(std::move(peer)).first;
  line.peer = key;
  if (line.reading < kUploadsPerConnection) {
    ++line.reading;
    upload.StartReading();
  } else {
    line.waiting.push_back(&upload);
    LookLater();
  }
  return line;
}

void UploadTurns::Leave(Line& line, std::size_t bytes) {
  line.moved = true;
  --line.reading;
  // A large request shows that the line was busy and not stalled, so it gives an extra turn back.
  const bool has_turn = line.reading < kUploadsPerConnection || bytes < kLargeUpload;
  if (has_turn && !line.waiting.empty()) return StartNext(line);
  if (line.reading == 0) lines_.erase(absl::string_view(line.peer.data(), line.peer.size()));
}

void UploadTurns::StartNext(Line& line) {
  ++line.reading;
  line.waiting.front()->StartReading();
  line.waiting.pop_front();
}

void UploadTurns::LookLater() {
  if (std::exchange(alarm_set_, true)) return;
  alarm_.Set(&queue_, std::chrono::system_clock::now() + kStalledUploadTime, &alarm_tag_);
}

void UploadTurns::Look(bool /*ok*/) {
  alarm_set_ = false;
  for (auto& [peer, line] : lines_) {
    if (line.waiting.empty()) continue;
    if (!std::exchange(line.moved, false)) StartNext(line);
    LookLater();
  }
}

}  // namespace cistern::service::rpc
