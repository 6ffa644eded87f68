#include "service/reload/file_watch.h"

#include <sys/stat.h>

#include <utility>

namespace cistern::service {

void FileWatch::Reset() { recorded_ = Look(); }

void FileWatch::SetFiles(const std::vector<std::string>& paths) {
  Stamps next;
  for (const std::string& path : paths) {
    const auto known = recorded_.find(path);
    next[path] = known != recorded_.end() ? known->second : StampOf(path);
  }
  recorded_ = std::move(next);
}

bool FileWatch::HasSettledChange() {
  const Stamps before = std::exchange(last_seen_, Look());
  return last_seen_ != recorded_ && last_seen_ == before;
}

FileWatch::Stamp FileWatch::StampOf(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return {};
  return {file.st_dev, file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
}

FileWatch::Stamps FileWatch::Look() const {
  Stamps stamps = recorded_;
  for (auto& [path, stamp] : stamps) stamp = StampOf(path);
  return stamps;
}

}  // namespace cistern::service
