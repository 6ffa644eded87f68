#include "redis/io/direct_writer.h"

#include <sys/socket.h>

#include <utility>

namespace cistern::redis {

std::size_t WriteAtOnce(int socket, std::string_view bytes) {
  const ssize_t written = send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  return written < 0 ? 0 : written;
}

void DirectWriter::Allow(TimePoint idle_since, TimePoint next_check) {
  socket_shared_ = true;
  const MutexLock lock(mutex_);
  idle_since_ = idle_since;
  next_check_ = next_check;
}

std::optional<DirectWriter::Written> DirectWriter::TakeOver() {
  if (!socket_shared_) return std::nullopt;
  const MutexLock lock(mutex_);
  next_check_.reset();
  socket_shared_ = writing_ || !unwritten_.empty();
  return std::exchange(written_, std::nullopt);
}

bool DirectWriter::ReclaimSocket(std::string& unwritten) {
  if (!socket_shared_) return true;
  const MutexLock lock(mutex_);
  socket_shared_ = loop_waits_ = writing_;
  unwritten += std::exchange(unwritten_, {});
  return !writing_;
}

bool DirectWriter::Begin(Exchange& exchange, TimePoint now, Duration timeout, Bytes& bytes) {
  bytes.size = 0;
  for (std::size_t i = 0; i < exchange.indices.size(); ++i) {
    const std::string_view wire = exchange.batch->WireOf(exchange.at(i));
    if (wire.size() > bytes.data.size() - bytes.size) return false;
    bytes.size += wire.copy(bytes.data.data() + bytes.size, wire.size());
  }

  const MutexLock lock(mutex_);
  if (!next_check_ || *next_check_ > After(now, timeout) || written_ || writing_) return false;
  if (now - idle_since_ > kLongIdle) return false;
  for (std::size_t i = 0; i < exchange.indices.size(); ++i) {
    exchange.at(i).progress = Command::Progress::kSent;
  }
  written_ = Written{std::move(exchange), now};
  writing_ = true;
  return true;
}

bool DirectWriter::Finish(int socket, const Bytes& bytes) {
  std::string_view rest(bytes.data.data(), bytes.size);
  rest.remove_prefix(WriteAtOnce(socket, rest));
  const MutexLock lock(mutex_);
  writing_ = false;
  unwritten_ = rest;
  return std::exchange(loop_waits_, false) || !rest.empty();
}

}  // namespace cistern::redis
