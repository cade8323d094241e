// Files that Wimble wrote, from end to end: what damage does, and how little a read takes.

#include "file/file.h"

#include "scan/scanner.h"
#include "support/arrays.h"
#include "support/batches.h"
#include "support/errors.h"
#include "support/watched_input.h"

namespace wimble {
namespace {

struct StringOutput final : OutputFile {
  void Append(Bytes more) override { bytes += AsText(more); }
  void Commit() override {}
  std::string bytes;
};

std::string Write(const Array& rows, const WriteOptions& options = {}) {
  OneBatch batches(rows);
  StringOutput output;
  WriteFile(*Context::Default(), batches, output, options, {});
  return output.bytes;
}

std::shared_ptr<const File> Open(std::string bytes, const OpenOptions& options = {}) {
  return OpenFile(*Context::Default(), std::make_shared<WatchedInput>(std::move(bytes)), options);
}

Array Scan(const std::shared_ptr<const Source>& source, const ScanOptions& options = {}) {
  const Scanner scanner(Context::Default(), source, options);
  return Concatenate(scanner.schema().type, scanner.ReadAll({.on_caller_only = true}),
                     TestMemory());
}

Array SmallTable() {
  Random random(5);
  return StructArray(
      {{"n", NumberArray<int64_t>({5, std::nullopt, -70'000, 5, 9})},
       {"s", TextArray({"a", "a longer string than a view", std::nullopt, "", "é"})},
       {"l", ListArray({0, 1, 1, 4, 6, 9}, RandomArray(random, MakeType(TypeId::kFloat32), 9))}});
}

TEST(Damage, EveryTruncationIsNoticed) {
  const std::string file = Write(SmallTable());
  for (size_t size = 0; size < file.size(); ++size) {
    ASSERT_THROW(Open(file.substr(0, size)), CorruptError) << size;
    ASSERT_THROW(Open(file.substr(file.size() - size)), CorruptError) << size;
  }
}

TEST(Damage, EveryFlippedBitGivesTheRightRowsOrCorruptError) {
  const Array rows = SmallTable();
  const Metadata metadata{{"key", "value"}};
  std::string file = Write(rows, {.metadata = metadata});
  const ScanOptions filtered{.filter = ParseSql("n > 0 AND s <> 'a'")};
  const std::string passing = Print(Scan(Open(file)->source(), filtered));
  size_t noticed = 0;
  for (size_t bit = 0; bit < 8 * file.size(); ++bit) {
    const auto flip = [&] { file[bit / 8] = static_cast<char>(file[bit / 8] ^ 1 << bit % 8); };
    flip();
    try {
      const auto opened = Open(file);
      ASSERT_EQ(opened->ReadMetadata(TestMemory()), metadata) << bit;
      ASSERT_EQ(Print(Scan(opened->source(), filtered)), passing) << bit;
      ASSERT_TRUE(SameRows(Scan(opened->source()), rows)) << bit;
    } catch (const CorruptError&) {
      ++noticed;
    }
    flip();
  }
  EXPECT_GT(noticed, 6 * file.size());
}

TEST(Damage, ForeignFilesAreNamed) {
  EXPECT_TRUE(Throws<CorruptError>([] { Open(""); },
                                   "watched: not a Vortex file or a Lance file: it is empty"));
  EXPECT_TRUE(Throws<CorruptError>([] { Open("PAR1 and so on PAR1"); }, "Parquet"));
}

// Values that do not compress, so that a row's bytes are a known share of the file.
class LargeFile : public testing::Test {
 protected:
  static constexpr uint64_t kRows = 120'000;

  static const Array& rows() {
    static const Array rows = [] {
      Random random(6);
      std::vector<uint64_t> numbers(kRows);
      std::vector<uint64_t> text(2 * kRows);
      std::vector<uint32_t> offsets{0};
      for (uint64_t& number : numbers) number = random() >> 24;
      for (uint64_t& word : text) word = random();
      while (offsets.size() <= kRows) offsets.push_back(offsets.back() + 12 + random() % 5);
      return StructArray(
          {{"n", {MakeType(TypeId::kUInt64), kRows, {}, BufferOf(numbers)}},
           {"s", {MakeType(TypeId::kBinary), kRows, {}, BufferOf(offsets), {BufferOf(text)}}}});
    }();
    return rows;
  }
  static const std::string& bytes() {
    static const std::string bytes = Write(rows());
    return bytes;
  }

  Scanner Prepare(AccessTraits traits = {}) {
    input = std::make_shared<WatchedInput>(bytes(), traits);
    const auto file = OpenFile(*Context::Default(), input);
    EXPECT_EQ(input->requests, 2U);  // The head and the tail.
    input->ResetCounts();
    return {Context::Default(), file->source(), {}};
  }

  std::shared_ptr<WatchedInput> input;
};

TEST_F(LargeFile, ARangeReadsOnlyItsOwnBlocks) {
  const Array read = Prepare().ReadAll({.row_range = RowRange{50'000, 53'000}}).at(0);
  EXPECT_TRUE(SameRows(read, Slice(rows(), 50'000, read.length, TestMemory())));
  EXPECT_LT(input->bytes_read, bytes().size() / 40 + 16 * kChecksumBlockSize);
}

TEST_F(LargeFile, ATakeReadsOnlyItsOwnBlocks) {
  const Scanner scanner = Prepare();
  const std::vector<uint64_t> positions{119'999, 3, 70'000};
  const Array expected =
      Take(rows(), std::vector<uint32_t>(positions.begin(), positions.end()), TestMemory());
  EXPECT_TRUE(SameRows(scanner.Take(positions).at(0), expected));
  // Once the segments' trees are known: two blocks each, at most, of numbers, offsets and text.
  input->ResetCounts();
  EXPECT_TRUE(SameRows(scanner.Take(positions).at(0), expected));
  EXPECT_LE(input->bytes_read, positions.size() * 8 * kChecksumBlockSize);
}

TEST_F(LargeFile, FromAfarATakeIsOneBatchOfRequests) {
  const Array taken = Prepare({.remote = true}).Take(std::vector<uint64_t>{70'000}).at(0);
  EXPECT_EQ(PrintRow(taken, 0), PrintRow(rows(), 70'000));
  EXPECT_EQ(input->batches, 1U);
  EXPECT_LE(input->requests, 3U);  // A segment of each column, and the checksums.
}

TEST_F(LargeFile, FromAfarAScanGivesTheSameRows) {
  const auto batches = Prepare({.remote = true}).ReadAll();
  EXPECT_TRUE(SameRows(Concatenate(rows().type, batches, TestMemory()), rows()));
}

TEST_F(LargeFile, AFailedReadCanBeTriedAgain) {
  const Scanner scanner = Prepare();
  input->failing = true;
  EXPECT_THROW(scanner.ReadAll(), StorageError);
  input->failing = false;
  EXPECT_EQ(PrintRow(scanner.ReadAll().at(0), 9), PrintRow(rows(), 9));
}

TEST_F(LargeFile, DamageFailsOnlyTheRowsNearItUnlessChecksAreOff) {
  std::string damaged = bytes();
  const std::string_view value = rows().children[1].BytesAt(60'000);
  const size_t at = damaged.find(value);
  ASSERT_NE(at, std::string::npos);
  damaged[at] ^= 1;
  const auto read = [&](uint64_t row, bool verify) {
    return PrintRow(Scan(Open(damaged, {verify})->source(), {.row_range = RowRange{row, row + 1}}),
                    0);
  };
  EXPECT_TRUE(Throws<CorruptError>([&] { read(60'000, true); }, "column 's'"));
  EXPECT_EQ(read(61'000, true), PrintRow(rows(), 61'000));
  EXPECT_NE(read(60'000, false), PrintRow(rows(), 60'000));
}

std::shared_ptr<const Source> Join(const Array& first, const Array& second) {
  return JoinFiles(std::vector{Open(Write(first)), Open(Write(second))});
}

TEST(JoinFiles, MatchesColumnsByName) {
  const Array first = StructArray({{"n", NumberArray<int32_t>({1})}, {"s", TextArray({"a"})}});
  const Array second = StructArray(
      {{"s", TextArray({"b"}, TypeId::kLargeString)}, {"n", NumberArray<int32_t>({2})}});
  EXPECT_EQ(Print(Scan(Join(first, second))), R"([{1, "a"}, {2, "b"}])");
  EXPECT_EQ(Print(Scan(Join(first, second), {.filter = ParseSql("s = 'b'")})), R"([{2, "b"}])");
}

TEST(JoinFiles, RefusesColumnsThatDiffer) {
  const Array one = NumberArray<int32_t>({1});
  const auto refuses = [&](const Array& second, std::string_view part) {
    return Throws<InvalidArgumentError>([&] { Join(StructArray({{"n", one}}), second); }, part);
  };
  EXPECT_TRUE(refuses(StructArray({{"m", one}}), "lacks column 'n'"));
  EXPECT_TRUE(refuses(StructArray({{"n", one}, {"m", one}}), "'m' is not in"));
  EXPECT_TRUE(refuses(StructArray({{"n", NumberArray<int32_t>({1}, MakeType(TypeId::kDate32))}}),
                      "date32"));
}

}  // namespace
}  // namespace wimble
