#include "redis/io/secret_file.h"

#include <sys/stat.h>

#include <string>

#include "tests/config/config_fixture.h"

namespace cistern::redis {
namespace {

using test::RefusalOf;
using ::testing::AllOf;
using ::testing::HasSubstr;
using namespace std::string_literals;

TEST(SecretFileTest, GivesTheSameSecretHoweverTheFileWasSaved) {
  const test::TempDir dir;
  for (const char* saved : {"s3 cré#t", "s3 cré#t\n", "s3 cré#t\r\n", "s3 cré#t\r",
                            "\ns3 cré#t\n  \n", "\xEF\xBB\xBFs3 cré#t\r\n"}) {
    EXPECT_EQ(ReadSecretFile(dir.Write("secret", saved)).value(), "s3 cré#t") << saved;
  }
}

TEST(SecretFileTest, NamesTheFileAndTheCauseButNotTheContents) {
  const test::TempDir dir;
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"},
      {"\xEF\xBB\xBF \r\n", "empty"},
      {"\xFF\xFEp\0w\0"s, "UTF-16"},
      {"\xFE\xFF\0p\0w"s, "UTF-16"},
      {"p\0w\0"s, "UTF-16"},
      {"# for Redis\nhunter2\n", "several lines"},
      {"hunter2 \r\n", "space"},
      {"\thunter2", "space"},
      {std::string(kMaxSecretFileBytes + 1, 'x'), "larger than 65536"},
  };
  for (const auto& [contents, why] : cases) {
    const std::string path = dir.Write("secret", contents);
    EXPECT_THAT(RefusalOf(ReadSecretFile(path)),
                AllOf(HasSubstr(path), test::ExplainsDiscreetly(why)));
  }
}

TEST(SecretFileTest, ReadsAFileOfExactlyTheLimit) {
  const test::TempDir dir;
  const std::string secret(kMaxSecretFileBytes, 'x');
  EXPECT_EQ(ReadSecretFile(dir.Write("secret", secret)).value(), secret);
}

TEST(SecretFileTest, RefusesWhatIsNotAFileWithoutBlocking) {
  const test::TempDir dir;
  ASSERT_EQ(mkfifo(dir.Path("pipe").c_str(), 0600), 0);
  EXPECT_THAT(RefusalOf(ReadSecretFile(dir.Path("pipe"))), HasSubstr("not a regular file"));
  EXPECT_THAT(RefusalOf(ReadSecretFile(dir.path())), HasSubstr("not a regular file"));
  EXPECT_THAT(RefusalOf(ReadSecretFile(dir.Path("missing"))), HasSubstr("No such file"));
}

}  // namespace
}  // namespace cistern::redis
