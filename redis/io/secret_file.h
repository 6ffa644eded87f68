#ifndef CISTERN_REDIS_IO_SECRET_FILE_H_
#define CISTERN_REDIS_IO_SECRET_FILE_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace cistern::redis {

inline constexpr std::size_t kMaxSecretFileBytes = std::size_t{64} << 10;
inline constexpr std::size_t kMaxPemFileBytes = std::size_t{4} << 20;

// Whether what was given as a path looks like a Redis URL, which may hold a password.
bool LooksLikeUrl(std::string_view path);

// "cannot use PATH: why", without a path that looks like a URL.
absl::Status UnusableFile(const std::string& path, const std::string& why);

// The functions below block on the file system. Their errors name the path, unless it looks like a
// URL, and never the contents.

// The contents of a regular file, less any UTF-8 byte-order mark. Refuses UTF-16, and a file
// larger than `max_bytes`.
absl::StatusOr<std::string> ReadTextFile(const std::string& path, std::size_t max_bytes);

// The one line of a password or token file, less any blank lines around it. Refuses a file that is
// blank, has several lines, or has a space at either end of the secret.
absl::StatusOr<std::string> ReadSecretFile(const std::string& path);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_SECRET_FILE_H_
