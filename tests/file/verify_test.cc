// What VerifyFile reports, and what a write leaves when storage or memory fails.

#include "file/verify.h"

#include "scan/scanner.h"
#include "support/arrays.h"
#include "support/batches.h"
#include "support/faults.h"

namespace wimble {
namespace {

constexpr std::array kFormats{FileFormat::kVortex, FileFormat::kLance};

Array NoisyRows(uint64_t count) {
  Random random(count);
  std::vector<std::optional<uint64_t>> numbers(count);
  for (auto& number : numbers) number = random();
  const TypePtr list = MakeListType(TypeId::kList, {"item", MakeType(TypeId::kString)});
  return StructArray({{"a", NumberArray(numbers)}, {"b", RandomArray(random, list, count, false)}});
}

void Save(Context& context, Store& store, const Array& rows, FileFormat format) {
  OneBatch batches(rows);
  WriteFile(context, batches, *store.Create("f", {}), {.format = format, .metadata = {{"k", "v"}}},
            {});
}

std::string Saved(const Array& rows, FileFormat format) {
  FaultyStore store;
  Save(*Context::Default(), store, rows, format);
  return store.Visible().at("f");
}

bool IsReadable(const File& file, const std::string& column, RowRange rows) {
  return !FindProblem("", [&] {
    Scanner(Context::Default(), file.source(), {.columns = std::vector<OutputColumn>{{column}}})
        .ReadAll({.row_range = rows});
  });
}

TEST(Verify, NamesTheColumnAndRowsThatCannotBeRead) {
  Context& context = *Context::Default();
  const Array rows = NoisyRows(5000);
  for (const FileFormat format : kFormats) {
    std::string bytes = Saved(rows, format);
    const FileVerdict sound = VerifyFile(context, OpenBuffer(Buffer::Own(bytes), "f"), {});
    EXPECT_TRUE(sound.problems.empty() && sound.has_checksums && sound.row_count == 5000);

    bytes.at(bytes.find(rows.children[0].BytesAt(2500))) ^= 1;
    const auto input = OpenBuffer(Buffer::Own(bytes), "f");
    const std::vector<Problem> problems = VerifyFile(context, input, {}).problems;
    ASSERT_EQ(problems.size(), 1U);
    EXPECT_EQ(problems[0].column, "a");
    const auto [begin, end] = problems[0].rows.value();
    EXPECT_TRUE(begin <= 2500 && 2500 < end && end - begin <= 2048) << begin << " to " << end;
    const auto file = OpenFile(context, input);
    EXPECT_TRUE(IsReadable(*file, "a", {0, begin}) && IsReadable(*file, "a", {end, 5000}) &&
                IsReadable(*file, "b", {0, 5000}));
    EXPECT_FALSE(IsReadable(*file, "a", {begin, begin + 1}) ||
                 IsReadable(*file, "a", {end - 1, end}));
  }
}

TEST(Verify, SeesDamageToAnyByteThatIsNotPadding) {
  Context& context = *Context::Default();
  for (const FileFormat format : kFormats) {
    const std::string sound = Saved(NoisyRows(9), format);
    for (size_t at = 0; at < sound.size(); ++at) {
      std::string bytes = sound;
      bytes[at] ^= 1 << at % 8;
      const bool seen =
          !VerifyFile(context, OpenBuffer(Buffer::Own(bytes), "f"), {}).problems.empty();
      ASSERT_TRUE(seen || sound[at] == '\0' || sound[at] == 'H') << at;
    }
  }
}

TEST(FaultSweep, AWriteLeavesTheOldFileOrTheNew) {
  const Array rows = NoisyRows(20);
  const auto allocator = std::make_shared<FaultyAllocator>();
  Context context(nullptr, allocator);
  const FaultyStore::Files before{{"f", "old"}};
  for (const FileFormat format : kFormats) {
    const FaultyStore::Files after{{"f", Saved(rows, format)}};
    for (int kind = 0; kind < 6; ++kind) {
      Faults::Plan plan{0, kind % 2 == 1, kind / 2 == 1};
      for (bool fired = true; fired; ++plan.step) {
        FaultyStore store(before);
        Faults& faults = kind < 4 ? store.faults : allocator->faults;
        faults.Arm(plan);
        bool acknowledged = true;
        try {
          Save(context, store, rows, format);
        } catch (const Error& error) {
          acknowledged = false;
          ASSERT_EQ(error.code(), kind < 4 ? ErrorCode::kStorage : ErrorCode::kLimit);
        }
        fired = faults.fired();
        faults.Arm({});
        for (const auto& left : {store.Visible(), store.Synced()}) {
          ASSERT_TRUE(left == after || (!acknowledged && left == before))
              << kind << ' ' << plan.step;
        }
        ASSERT_TRUE((acknowledged || fired) && allocator->outstanding == 0);
      }
      EXPECT_GT(plan.step, 3U);
    }
  }
}

}  // namespace
}  // namespace wimble
