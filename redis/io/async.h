#ifndef CISTERN_REDIS_IO_ASYNC_H_
#define CISTERN_REDIS_IO_ASYNC_H_

namespace asio {
class any_io_executor;
template <typename T, typename Executor>
class awaitable;
}  // namespace asio

namespace cistern::redis {

// A coroutine that yields a T. It starts when it is awaited or spawned, and stays on one loop.
// This header is enough to declare one; to write, await or spawn one, see coroutines.h.
template <typename T>
using Async = asio::awaitable<T, asio::any_io_executor>;

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_ASYNC_H_
