#ifndef CISTERN_SERVICE_RELOAD_FILE_WATCH_H_
#define CISTERN_SERVICE_RELOAD_FILE_WATCH_H_

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace cistern::service {

// Notices that files have changed, by looking at them now and then. That follows symbolic links, so
// it also sees a ConfigMap or a Secret being swapped. Not thread-safe.
class FileWatch {
 public:
  // Takes the files as they are now to be unchanged. Call it before reading them.
  void Reset();
  // Replaces the list. A file that was in it already keeps its record.
  void SetFiles(const std::vector<std::string>& paths);

  // Whether a file differs from its record, and all are as they were at the last call: one that is
  // still being written may be a valid configuration that lacks half its caches.
  bool HasSettledChange();

 private:
  // Device, inode, size, and when the inode last changed. All zero for a missing file.
  using Stamp = std::tuple<std::uint64_t, std::uint64_t, std::int64_t, std::int64_t, std::int64_t>;
  using Stamps = std::map<std::string, Stamp>;

  static Stamp StampOf(const std::string& path);
  Stamps Look() const;

  Stamps recorded_;
  Stamps last_seen_;
};

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_RELOAD_FILE_WATCH_H_
