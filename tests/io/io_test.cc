#include <sys/stat.h>

#include <filesystem>

#include "io/file_ends.h"
#include "io/read_set.h"
#include "io/url_escapes.h"
#include "support/arrays.h"
#include "support/errors.h"
#include "support/watched_input.h"

namespace wimble {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

std::string ContentsOf(const InputFile& input) {
  std::string contents(input.size(), '\0');
  input.Read(0, {reinterpret_cast<uint8_t*>(contents.data()), contents.size()});
  return contents;
}

// The parameter says whether the store is the local one.
class Stores : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder.data()), nullptr); }
  void TearDown() override { fs::remove_all(folder); }

  Store& store() const { return GetParam() ? LocalStore() : *memory_store; }
  std::string Path(std::string_view name) const { return Format("{}/{}", folder, name); }
  std::string Read(std::string_view name) const { return ContentsOf(*store().Open(Path(name))); }
  std::unique_ptr<OutputFile> Begin(std::string_view name, std::string_view contents,
                                    CreateOptions options = {.durable = false}) const {
    auto output = store().Create(Path(name), options);
    output->Append(AsBytes(contents));
    return output;
  }

  std::string folder = fs::temp_directory_path() / "wimble-XXXXXX";
  std::unique_ptr<Store> memory_store = MakeMemoryStore();
};

TEST_P(Stores, AFileAppearsWholeOnCommit) {
  const auto output = Begin("a", "one ", {.durable = true});
  output->Append({});
  output->Append(AsBytes("two"));
  EXPECT_TRUE(Throws<NotFoundError>([&] { Read("a"); }, Path("a")));
  output->Commit();
  EXPECT_EQ(Read("a"), "one two");
  EXPECT_EQ(store().List(folder), Names{"a"});
}

TEST_P(Stores, AnAbandonedWriteLeavesTheOldFileAndNothingElse) {
  Begin("a", "old")->Commit();
  Begin("a", "new");
  Begin("b", "new");
  EXPECT_EQ(Read("a"), "old");
  EXPECT_EQ(store().List(folder), Names{"a"});
}

TEST_P(Stores, AnOpenFileKeepsItsContents) {
  Begin("a", "old")->Commit();
  const auto old = store().Open(Path("a"));
  Begin("a", "newer")->Commit();
  EXPECT_EQ(Read("a"), "newer");
  store().Delete(Path("a"));
  EXPECT_EQ(ContentsOf(*old), "old");
}

TEST_P(Stores, OneOfManyWritersCreatesAFile) {
  std::atomic<int> conflicts = 0;
  std::atomic<int> winner = -1;
  {
    std::vector<std::jthread> writers;
    for (int i = 0; i < 8; ++i) {
      writers.emplace_back([&, i] {
        try {
          Begin("a", std::to_string(i), {.durable = false, .replace = false})->Commit();
          winner = i;
        } catch (const ConflictError&) {
          ++conflicts;
        }
      });
    }
  }
  EXPECT_EQ(conflicts, 7);
  EXPECT_EQ(Read("a"), std::to_string(winner));
  EXPECT_EQ(store().List(folder), Names{"a"});
}

TEST_P(Stores, MakesTheFoldersThatAFileNeeds) {
  for (const bool replace : {false, true}) {
    const std::string name = Format("{}/b//c/d", replace);
    Begin(name, "deep", {.replace = replace, .make_folders = true})->Commit();
    EXPECT_EQ(Read(name), "deep");
  }
}

TEST_P(Stores, ListsAndDeletes) {
  fs::create_directory(Path("inner"));
  for (const char* name : {"b", "inner/c", "a", "d"}) Begin(name, "")->Commit();
  store().Delete(Path("d"));
  store().Delete(Path("d"));
  EXPECT_EQ(store().List(folder), (Names{"a", "b"}));
  EXPECT_EQ(store().List(Path("inner/")), Names{"c"});
  EXPECT_EQ(store().List(Path("absent")), Names{});
}

INSTANTIATE_TEST_SUITE_P(LocalAndMemory, Stores, testing::Bool());

class LocalFiles : public Stores {};

TEST_P(LocalFiles, RefusesWhatIsNotAFile) {
  ASSERT_EQ(mkfifo(Path("pipe").c_str(), 0600), 0);
  for (const std::string& path : {folder, Path("pipe")}) {
    EXPECT_TRUE(Throws<InvalidArgumentError>([&] { store().Open(path); }, "not a regular file"));
    EXPECT_TRUE(Throws<InvalidArgumentError>([&] { store().Create(path, {}); }, path));
  }
  EXPECT_TRUE(Throws<NotFoundError>([&] { Begin("absent/a", ""); }, "absent/a"));
  EXPECT_TRUE(Throws<InvalidArgumentError>([&] { Read({"a\0b", 3}); }, "zero byte"));
}

TEST_P(LocalFiles, AnOverwriteKeepsLinksAndPermissions) {
  constexpr auto kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  Begin("a", "old")->Commit();
  fs::permissions(Path("a"), kPrivate);
  fs::create_symlink("a", Path("link"));
  Begin("link", "new")->Commit();
  EXPECT_TRUE(fs::is_symlink(Path("link")));
  EXPECT_EQ(Read("a"), "new");
  EXPECT_EQ(fs::status(Path("a")).permissions(), kPrivate);
}

TEST_P(LocalFiles, AFileIsNoFolder) {
  Begin("a", "file")->Commit();
  EXPECT_TRUE(Throws<NotFoundError>(
      [&] { Begin("a/b/c", "", {.replace = false, .make_folders = true}); }, "a/b/c"));
  EXPECT_EQ(Read("a"), "file");
}

TEST_P(LocalFiles, LargeWritesReserveOnlyWhatTheyFill) {
  const std::string first(300'001, 'x');
  const std::string second(700'003, 'y');
  const auto output = Begin("a", first);
  output->Append(AsBytes(second));
  output->Commit();
  EXPECT_TRUE(Read("a") == first + second);
  struct stat status{};
  ASSERT_EQ(stat(Path("a").c_str(), &status), 0);
  EXPECT_LT(status.st_blocks * 512, status.st_size + (128 << 10));
}

TEST_P(LocalFiles, ShrinkingUnderAReaderIsAnError) {
  Begin("a", "contents")->Commit();
  const auto input = store().Open(Path("a"));
  fs::resize_file(Path("a"), 3);
  EXPECT_TRUE(Throws<StorageError>([&] { ContentsOf(*input); }, "shrank"));
}

INSTANTIATE_TEST_SUITE_P(Local, LocalFiles, testing::Values(true));

std::string RandomBytes(size_t size) {
  Random random(size);
  std::string bytes(RoundUp(size, 8), '\0');
  for (size_t at = 0; at < size; at += 8) StoreAt(&bytes[at], random());
  return bytes.substr(0, size);
}

TEST(UrlEscapes, CarryEveryByteAndLeaveMalformedOnesAlone) {
  const std::string bytes = RandomBytes(4096);
  EXPECT_EQ(DecodeUrlPart(EncodeUrlPart(bytes)), bytes);
  EXPECT_EQ(EncodeUrlPart("a b/c+%", "/"), "a%20b/c%2B%25");
  EXPECT_EQ(DecodeUrlPart("%2e%2E+%252e"), "..+%2e");
  for (const char* text : {"%", "%2", "%2g", "%g2", "%-1", "100%"}) {
    EXPECT_EQ(DecodeUrlPart(text), text);
  }
}

TEST(FileEnds, ComeInOneBatchAndExtendBackwards) {
  for (const size_t size : {0, 3, 8, 100'000}) {
    const std::string contents = RandomBytes(size);
    const WatchedInput input(contents);
    const FileEnds ends = ReadEnds(input, TestMemory());
    EXPECT_LE(input.batches, 1U);
    EXPECT_EQ(AsText(ends.head.bytes()), contents.substr(0, 8));
    EXPECT_EQ(AsText(ends.tail.bytes()), contents.substr(size - std::min<size_t>(size, 65536)));
    EXPECT_EQ(AsText(ExtendTail(input, ends.tail, 0, TestMemory()).bytes()), contents);
  }
}

TEST(Checksums, AreTheLowHalfOfEachBlocksXxh3) {
  EXPECT_EQ(Hash({}), 0x2D06800538D394C2U);  // From xxHash's own list of results.
  const std::string region = RandomBytes(2 * kChecksumBlockSize + 1);
  const auto of = [&](size_t at) {
    return static_cast<uint32_t>(Hash(AsBytes(region.substr(at, 4096))));
  };
  EXPECT_EQ(ChecksumBlocks(AsBytes(region)), (std::vector{of(0), of(4096), of(8192)}));
  EXPECT_TRUE(ChecksumBlocks({}).empty());
}

// Two regions, neither aligned nor of whole blocks, and then their checksums.
struct CheckedFile {
  explicit CheckedFile(AccessTraits traits = {}, std::optional<size_t> damaged = {},
                       uint64_t second_size = 3'000'000)
      : second{10'011, second_size, CountBlocks(first.size)},
        contents(RandomBytes(second.offset + second.size)) {
    std::string bytes = contents;
    for (const Region& region : {first, second}) {
      const auto sums = ChecksumBlocks(AsBytes(contents).subspan(region.offset, region.size));
      bytes += AsText(BufferOf(sums).bytes());
    }
    if (damaged) bytes[*damaged] ^= 1;
    input = std::make_shared<WatchedInput>(bytes, traits);
    file.emplace(input, ByteRange{contents.size(), bytes.size() - contents.size()},
                 std::make_shared<Cache>(1 << 20));
  }

  bool Gives(const Region& region, ByteRange part) {
    return AsText(reads.Get(*file, region, part).bytes()) ==
           std::string_view(contents).substr(region.offset + part.offset, part.size);
  }

  Region first{5, 10'000, 0};
  Region second;
  std::string contents;
  std::shared_ptr<WatchedInput> input;
  std::optional<DataFile> file;
  ReadSet reads{TestMemory(), Reuse::kLater};
};

TEST(ReadSet, GivesAnyPartWhetherAddedHeldOrNeither) {
  CheckedFile checked({}, {}, 50'000);
  Random random(1);
  for (int round = 0; round < 500; ++round) {
    const Region& region = random() % 2 == 0 ? checked.first : checked.second;
    const auto any_part = [&] {
      const uint64_t offset = random() % (region.size + 1);
      return ByteRange{offset, std::min(region.size - offset, random() % 9000)};
    };
    ReadSet reads(TestMemory(), Reuse::kSoon);
    reads.set_holding(random() % 2 == 0);
    for (int step = 0; step < 4; ++step) {
      for (uint64_t i = random() % 3; i != 0; --i) reads.Add(*checked.file, region, any_part());
      reads.Fetch();
      const ByteRange part = any_part();
      const Buffer bytes = reads.Get(*checked.file, region, part, 8);
      ASSERT_TRUE(AsText(bytes.bytes()) ==
                  checked.contents.substr(region.offset + part.offset, part.size));
      ASSERT_TRUE(bytes.padded() && reinterpret_cast<uintptr_t>(bytes.data()) % 8 == 0);
    }
  }
}

TEST(ReadSet, ReadsOnlyTheBlocksThatItNeedsAndHoldsThemIfAsked) {
  CheckedFile checked;
  EXPECT_TRUE(checked.Gives(checked.second, {5000, 10}));
  EXPECT_EQ(checked.reads.bytes_read(), kChecksumBlockSize);
  checked.reads.set_holding(true);
  EXPECT_TRUE(checked.Gives(checked.second, {8190, 10}));
  EXPECT_TRUE(checked.Gives(checked.second, {4096, 8192}));
  EXPECT_EQ(checked.reads.bytes_read(), 3 * kChecksumBlockSize);
}

TEST(ReadSet, MergesAcrossWiderGapsFromAfar) {
  for (const bool remote : {false, true}) {
    CheckedFile checked({.remote = remote});
    EXPECT_TRUE(checked.Gives(checked.first, {0, 1}));  // Loads the checksums.
    checked.input->ResetCounts();
    const std::vector<ByteRange> parts{{2'900'000, 5}, {0, 5}, {5000, 5}, {500'000, 5}};
    for (const ByteRange part : parts) checked.reads.Add(*checked.file, checked.second, part);
    EXPECT_TRUE(checked.reads.Fetch());
    for (const ByteRange part : parts) {
      EXPECT_TRUE(checked.Gives(checked.second, part));
      checked.reads.Add(*checked.file, checked.second, part);
    }
    EXPECT_FALSE(checked.reads.Fetch());
    EXPECT_EQ(checked.input->batches, 1U);
    EXPECT_EQ(checked.input->requests, remote ? 2U : 3U);
  }
}

TEST(ReadSet, DamageFailsOnlyItsOwnBlock) {
  const size_t table = 10'011 + 20'000;
  for (const size_t damaged : {size_t{10'011 + 4096}, size_t{10'011 + 8191}, table + 4 * 4}) {
    CheckedFile checked({}, damaged, 20'000);
    EXPECT_TRUE(checked.Gives(checked.first, {0, 10'000}));
    EXPECT_TRUE(checked.Gives(checked.second, {0, 4096}));
    EXPECT_TRUE(checked.Gives(checked.second, {8192, 11'808}));
    EXPECT_TRUE(
        Throws<CorruptError>([&] { checked.Gives(checked.second, {6000, 1}); }, "checksum"));
    checked.reads.Add(*checked.file, checked.second, {0, 20'000});
    EXPECT_THROW(checked.reads.Fetch(), CorruptError);
    EXPECT_THROW(checked.Gives(checked.second, {6000, 1}), CorruptError);
  }
}

TEST(ReadSet, ChecksAcrossPagesOfChecksums) {
  constexpr uint64_t kSize = 4200 * kChecksumBlockSize;
  CheckedFile checked({}, 10'011 + kSize - 1, kSize);
  EXPECT_TRUE(checked.Gives(checked.second, {4000 * kChecksumBlockSize, 199 * kChecksumBlockSize}));
  EXPECT_THROW(checked.Gives(checked.second, {kSize - 2, 1}), CorruptError);
}

TEST(ReadSet, PassesOnTheStoresErrors) {
  CheckedFile checked({.remote = true}, {}, 1);
  checked.input->failing = true;
  checked.reads.Add(*checked.file, checked.first, {0, 1});
  EXPECT_THROW(checked.reads.Fetch(), StorageError);
  checked.input->failing = false;
  EXPECT_TRUE(checked.Gives(checked.first, {0, 1}));
}

}  // namespace
}  // namespace wimble
