// Slow work, such as reading a file, holds up only those who need it.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <memory>
#include <optional>
#include <string>

#include "base/errors.h"
#include "redis/client.h"
#include "redis/io/tls_context.h"
#include "tests/support/await.h"
#include "tests/support/certificates.h"
#include "tests/support/redis_server.h"
#include "tests/support/wait.h"

namespace cistern::redis {
namespace {

// Until this goes, opening the file blocks, as on a network mount that hangs. A pipe would not do,
// since Cistern refuses one unread. It takes a write lease: see fcntl(2).
class HangingFile {
 public:
  explicit HangingFile(const std::string& path) : file_(open(path.c_str(), O_RDWR | O_CLOEXEC)) {
    // The default signal to a lease's holder would end the process.
    EXPECT_EQ(fcntl(file_, F_SETSIG, SIGURG), 0);
    EXPECT_EQ(fcntl(file_, F_SETLEASE, F_WRLCK), 0);
  }
  HangingFile(const HangingFile&) = delete;
  HangingFile& operator=(const HangingFile&) = delete;
  ~HangingFile() { close(file_); }

  bool HasReader() const { return fcntl(file_, F_GETLEASE) != F_WRLCK; }

 private:
  const int file_;
};

class SlowFileTest : public testing::Test {
 protected:
  static Deployment WithPasswordFile(const test::RedisServer& redis, const std::string& file) {
    return {.address = {"127.0.0.1", redis.port()}, .credentials = {.password_file = file}};
  }
  static Deployment WithAuthority(const test::RedisServer& redis, const std::string& file) {
    return {.address = {"127.0.0.1", redis.port()}, .tls = {{.ca_file = file}}};
  }
  static Tuning Patient() {
    Tuning tuning{.connect_timeout = test::kPatience, .command_timeout = test::kPatience};
    tuning.pool.max_wait = test::kPatience;
    return tuning;
  }

  // The reply, or why there is none.
  static std::future<std::string> Ping(Client& client) {
    const auto batch = std::make_shared<CommandBatch>(std::make_shared<CallContext>());
    batch->Add(Nature::kRead, Args(), std::array<std::string_view, 1>{"PING"});
    std::promise<std::string> promise;
    std::future<std::string> outcome = promise.get_future();
    client.Run(batch, [batch, promise = std::move(promise)]() mutable {
      const Command& command = batch->commands.front();
      promise.set_value(command.status.ok() ? command.reply.text : command.status.ToString());
    });
    return outcome;
  }

  void ExpectOnlyOneToWait(const Deployment& slow, const std::string& file,
                           const Deployment& other) {
    std::optional<HangingFile> hanging(file);
    Client waiting(runtime_, "waiting", slow, Patient());
    std::future<std::string> late = Ping(waiting);
    ASSERT_TRUE(test::WaitUntil([&] { return hanging->HasReader(); }));

    Client serving(runtime_, "serving", other, Patient());
    EXPECT_EQ(Ping(serving).get(), "PONG");
    EXPECT_EQ(late.wait_for(Duration::zero()), std::future_status::timeout);
    hanging.reset();
    EXPECT_EQ(late.get(), "PONG");
  }

  const test::TempDir files_;
  Runtime runtime_{1, {}};
};

TEST_F(SlowFileTest, AnotherCacheConnectsAndAnswersWhileAPasswordFileHangs) {
  const test::RedisServer redis({.password = "secret"});
  const std::string file = files_.Write("slow", "secret");
  ExpectOnlyOneToWait(WithPasswordFile(redis, file), file,
                      WithPasswordFile(redis, files_.Write("quick", "secret")));
}

TEST_F(SlowFileTest, AnotherCacheConnectsAndAnswersWhileACertificateHangs) {
  const test::TestCertificates certificates;
  const test::RedisServer redis({.tls = &certificates});
  const std::string file = files_.Write("slow.pem", test::ReadFile(certificates.ca_file()));
  ExpectOnlyOneToWait(WithAuthority(redis, file), file,
                      WithAuthority(redis, certificates.ca_file()));
}

TEST_F(SlowFileTest, TheWaitEndsAtConnectTimeoutAndNamesTheFile) {
  const std::string file = files_.Write("slow", "secret");
  const HangingFile hanging(file);
  const Connector connector(runtime_, {.credentials = {.password_file = file}});
  Loop& loop = runtime_.main_loop();
  const absl::Status failure =
      test::Await(loop, connector.CurrentPassword(loop, std::chrono::milliseconds(10))).status();
  ASSERT_FALSE(failure.ok());
  EXPECT_EQ(ReasonOf(failure), Reason::kRedisAuthFailed);
  EXPECT_EQ(MessageOf(failure), "password_file: cannot use " + file + ": reading takes too long");
}

TEST_F(SlowFileTest, APipeInPlaceOfACertificateIsRefusedUnread) {
  const std::string pipe = files_.Path("pipe");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  EXPECT_THAT(std::string(MessageOf(TlsContextFor({.ca_file = pipe}).status())),
              testing::HasSubstr("it is not a regular file"));
}

TEST_F(SlowFileTest, TheCommandTableIsReadOnAWorker) {
  test::RedisServer redis;
  Client client(runtime_, "test", {.address = {"127.0.0.1", redis.port()}}, Patient());
  std::promise<void> release;
  ASSERT_TRUE(runtime_.workers().Post("COMMAND", [done = release.get_future()] { done.wait(); }));
  std::promise<bool> promise;
  std::future<bool> loaded = promise.get_future();
  client.command_table().Refresh(
      [promise = std::move(promise)](const auto& table) mutable { promise.set_value(table.ok()); });

  EXPECT_TRUE(test::WaitUntil([&] { return redis.CommandCount("command") == 1; }));
  EXPECT_EQ(Ping(client).get(), "PONG");
  EXPECT_EQ(loaded.wait_for(Duration::zero()), std::future_status::timeout);
  release.set_value();
  EXPECT_TRUE(loaded.get());
}

}  // namespace
}  // namespace cistern::redis
