// The small structures of a table. What parses must survive being written and parsed again.

#include <algorithm>

#include "codecs/jsonb.h"
#include "expr/arrow/ipc.h"
#include "fuzz/targets.h"
#include "table/ids/row_id_index.h"
#include "table/ids/version_runs.h"

namespace wimble::fuzz {
namespace {

constexpr uint64_t kSampleSize = 300;

// The first and last numbers of a RowIdSequence or a VersionRuns.
template <class Sequence>
std::vector<uint64_t> EndsOf(const Sequence& sequence) {
  const uint64_t count = std::min(sequence.size(), kSampleSize);
  std::vector<uint64_t> numbers(2 * count);
  sequence.Read(RowRange{0, count}, numbers.data());
  sequence.Read(RowRange{sequence.size() - count, sequence.size()}, numbers.data() + count);
  return numbers;
}

template <class Sequence, class Parse>
void CheckSequence(const Sequence& sequence, const Parse& parse) {
  Require(Succeeds([&] {
            Require(EndsOf(parse(sequence.Serialize())) == EndsOf(sequence),
                    "a sequence changes when it is written");
          }),
          "a sequence that was written does not parse");
}

}  // namespace

void FuzzRoaring(Bytes input) {
  const Roaring set = Roaring::Parse(input);
  uint64_t count = 0;
  uint64_t end = 0;
  set.VisitRuns([&](RowRange run) {
    Require(!run.empty() && (count == 0 || run.begin > end), "runs are out of order");
    count += run.size();
    end = run.end;
  });
  Require(count == set.size() && end == set.end(), "a set disagrees with its runs");
  Require(set.size_bytes() <= 64 * input.size() + 1024, "a set is out of proportion to its bytes");
  Require(
      Succeeds([&] { Require(Roaring::Parse(AsBytes(set.Serialize())) == set, "a set changes"); }),
      "a set that was written does not parse");

  const RowRange range{end / 2, std::min(end, end / 2 + 70'000)};
  const Roaring other = Roaring::OfRange(range);
  const uint64_t shared = set.CountBelow(range.end) - set.CountBelow(range.begin);
  Require(set.ToBitmap(range, SmallContext()->memory()).Count() == shared &&
              set.Intersect(other).size() == shared &&
              set.Subtract(other).size() == count - shared &&
              set.Unite(other).size() == count + range.size() - shared,
          "the operations on a set disagree");
}

void FuzzRowIds(Bytes input) {
  using table::RowIdSequence;
  using table::VersionRuns;
  Succeeds([&] {
    CheckSequence(VersionRuns::Parse(input),
                  [](const std::string& bytes) { return VersionRuns::Parse(AsBytes(bytes)); });
  });
  Memory& memory = SmallContext()->memory();
  const auto ids = std::make_shared<RowIdSequence>(RowIdSequence::Parse(memory.Copy(input)));
  Require(ids->size_bytes() <= 256 * input.size() + 1024, "row IDs are out of proportion");
  CheckSequence(*ids, [](std::string bytes) { return RowIdSequence::Parse(Buffer::Own(bytes)); });

  const auto none = [](uint32_t) { return std::make_shared<const Roaring>(); };
  const table::RowIdIndex index(std::array{table::RowIdIndex::Fragment{0, ids}}, none, memory);
  const std::vector<uint64_t> ends = EndsOf(*ids);
  for (uint64_t row = 0; row < ends.size() / 2; ++row) {
    Require(index.Find(ends[row], none) == row, "an ID does not lead to its row");
  }
}

// The Arrow form; the other is a Roaring set.
void FuzzDeletionFile(Bytes input) {
  Vec<uint32_t> offsets = ReadIpcNumbers(input, uint64_t{1} << 20, SmallContext()->memory());
  std::ranges::sort(offsets);
  Require(Roaring::Of(offsets).size() <= offsets.size(), "rows appear from nowhere");
}

void FuzzJsonb(Bytes input) {
  std::string text;
  Succeeds([&] { DecodeJsonb(input, text); });
  std::string jsonb;
  EncodeJsonb(AsText(input), jsonb);
  Require(Succeeds([&] { DecodeJsonb(AsBytes(jsonb), text); }),
          "JSONB that was written is refused");
}

}  // namespace wimble::fuzz
