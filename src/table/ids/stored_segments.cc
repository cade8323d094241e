#include "table/ids/stored_segments.h"

#include <array>
#include <bit>
#include <limits>

#include "base/protobuf.h"

namespace wimble::table {
namespace {

enum SegmentForm : uint8_t { kRangeForm = 1, kHolesForm, kBitmapForm, kSortedForm, kArrayForm };

std::vector<uint64_t> ParseNumbers(Bytes message) {
  const Message outer(message);
  const uint32_t arm = outer.LastField();
  if (arm < 1 || arm > 3) throw CorruptError("an array of row IDs has the unknown form {}", arm);
  const Message inner(outer.Blob(arm));
  const uint64_t base = arm == 3 ? 0 : inner.Number(1);
  const Bytes offsets = inner.Blob(2);
  const size_t width = size_t{1} << arm;
  if (offsets.size() % width != 0) throw CorruptError("an array of row IDs is cut short");
  std::vector<uint64_t> numbers(offsets.size() / width);
  for (size_t i = 0; i < numbers.size(); ++i) {
    const uint8_t* at = &offsets[i * width];
    numbers[i] = CheckedAdd(base, width == 2   ? LoadAt<uint16_t>(at)
                                  : width == 4 ? LoadAt<uint32_t>(at)
                                               : LoadAt<uint64_t>(at));
  }
  return numbers;
}

void ParseHoles(RowRange range, Bytes holes, SegmentBuilder& into) {
  for (const uint64_t hole : ParseNumbers(holes)) {
    if (hole < range.begin || hole >= range.end) {
      throw CorruptError("a hole in a range of row IDs is out of order, or outside it");
    }
    into.Add(RowRange{range.begin, hole});
    range.begin = hole + 1;
  }
  into.Add(range);
}

void ParseBitmap(RowRange range, Bytes bits, SegmentBuilder& into) {
  const uint64_t used = range.size() % 8;
  if (bits.size() != CeilDiv(range.size(), 8) || (used != 0 && bits.back() >> used != 0)) {
    throw CorruptError("a bitmap of row IDs does not fit its range");
  }
  into.Add(MakeBitmapSegment(range.begin, bits));
}

// What the size of a segment follows from.
struct Extent {
  RowRange bounds;
  uint64_t count = 0;
  bool is_rising = true;

  static Extent Of(RowRange run) { return {run, run.size()}; }
  static Extent Of(std::span<const RowRange> runs) {
    Extent extent = Of(runs[0]);
    for (const RowRange run : runs.subspan(1)) extent = extent.With(run);
    return extent;
  }
  Extent With(RowRange run) const {
    return {{std::min(bounds.begin, run.begin), std::max(bounds.end, run.end)},
            count + run.size(),
            is_rising && run.begin >= bounds.end};
  }
};

size_t OffsetWidth(uint64_t span) { return span <= 1U << 16 ? 2 : span <= 1ULL << 32 ? 4 : 8; }

constexpr double kImpossible = std::numeric_limits<double>::infinity();

// In bytes, to within a few. A sorted array costs what any array does.
double StoredSize(SegmentForm form, const Extent& extent) {
  const uint64_t span = extent.bounds.size();
  const double number = 1 + CeilDiv(std::bit_width(extent.bounds.end), 7);
  const double width = OffsetWidth(span);
  if (form == kArrayForm) return 12 + number + width * extent.count;
  if (!extent.is_rising) return kImpossible;
  if (form == kBitmapForm) return 9 + 2 * number + CeilDiv(span, 8);
  if (form == kHolesForm) return 15 + 3 * number + width * (span - extent.count);
  return span == extent.count ? 4 + 2 * number : kImpossible;
}

// The last segment of a way to store some runs.
struct Cut {
  size_t first_run = 0;
  SegmentForm form = kRangeForm;
};

// For each run, the last segment of the cheapest way found to store the runs up to it. One pass
// keeps a segment of each form open, which takes in the next run or starts again after the best.
std::vector<Cut> PlanCuts(std::span<const RowRange> runs) {
  struct Open {
    Cut cut;
    double size_before = kImpossible;
    Extent extent;
  };
  std::array<Open, 4> open{
      {{{0, kRangeForm}}, {{0, kHolesForm}}, {{0, kBitmapForm}}, {{0, kArrayForm}}}};
  std::vector<Cut> cuts(runs.size());
  double best = 0;
  for (size_t i = 0; i < runs.size(); ++i) {
    const double before = std::exchange(best, kImpossible);
    for (Open& segment : open) {
      const SegmentForm form = segment.cut.form;
      segment.extent = segment.extent.With(runs[i]);
      double size = segment.size_before + StoredSize(form, segment.extent);
      if (const double anew = before + StoredSize(form, Extent::Of(runs[i])); anew < size) {
        segment = {{i, form}, before, Extent::Of(runs[i])};
        size = anew;
      }
      if (size < best) std::tie(best, cuts[i]) = std::pair(size, segment.cut);
    }
  }
  // The pass gives up on a segment when its offsets widen, though that may pay in the end.
  const Extent whole = Extent::Of(runs);
  for (const SegmentForm form : {kHolesForm, kBitmapForm, kArrayForm}) {
    const double size = StoredSize(form, whole);
    if (size < best) std::tie(best, cuts.back()) = std::pair(size, Cut{0, form});
  }
  return cuts;
}

std::string SerializeNumbers(std::span<const RowRange> runs) {
  const Extent extent = runs.empty() ? Extent{} : Extent::Of(runs);
  const size_t width = OffsetWidth(extent.bounds.size());
  const uint64_t base = width == 8 ? 0 : extent.bounds.begin;
  std::string offsets(extent.count * width + sizeof(uint64_t), '\0');
  size_t size = 0;
  for (const RowRange run : runs) {
    for (uint64_t id = run.begin; id < run.end; ++id, size += width) {
      StoreAt(&offsets[size], id - base);
    }
  }
  offsets.resize(size);
  const std::string array = MessageWriter().Number(1, base).Text(2, offsets).Finish();
  return MessageWriter().Blob(std::countr_zero(width), array).Finish();
}

std::string SerializeSegment(SegmentForm form, std::span<const RowRange> runs) {
  const Extent extent = Extent::Of(runs);
  if (form == kArrayForm) {
    if (extent.is_rising) form = kSortedForm;
    return MessageWriter().Blob(form, SerializeNumbers(runs)).Finish();
  }
  MessageWriter range;
  range.Number(1, extent.bounds.begin).Number(2, extent.bounds.end);
  if (form == kHolesForm) {
    std::vector<RowRange> holes;
    for (size_t i = 1; i < runs.size(); ++i) holes.push_back({runs[i - 1].end, runs[i].begin});
    range.Blob(3, SerializeNumbers(holes));
  } else if (form == kBitmapForm) {
    std::vector<uint8_t> bits(CeilDiv(extent.bounds.size(), 8));
    for (const RowRange run : runs) {
      const uint64_t end = run.end - extent.bounds.begin;
      for (uint64_t slot = end - run.size(); slot < end; ++slot) bits[slot / 8] |= 1U << (slot % 8);
    }
    range.Blob(3, AsText(bits));
  }
  return MessageWriter().Blob(form, range.Finish()).Finish();
}

}  // namespace

void ParseSegment(Bytes message, SegmentBuilder& into) {
  const Message outer(message);
  const uint32_t form = outer.LastField();
  if (form < kRangeForm || form > kArrayForm) {
    throw CorruptError("a segment of row IDs has the unknown form {}", form);
  }
  if (form >= kSortedForm) {
    IdSegmentPtr array = MakeArraySegment(ParseNumbers(outer.Blob(form)));
    if (array && form == kSortedForm && !array->is_rising()) {
      throw CorruptError("a sorted array of row IDs is out of order");
    }
    return into.Add(std::move(array));
  }
  const Message inner(outer.Blob(form));
  const RowRange range{inner.Number(1), inner.Number(2)};
  if (range.begin > range.end) throw CorruptError("a range of row IDs ends before it starts");
  if (form == kHolesForm) return ParseHoles(range, inner.Blob(3), into);
  if (form == kBitmapForm) return ParseBitmap(range, inner.Blob(3), into);
  into.Add(range);
}

std::string SerializeRange(RowRange range) { return SerializeSegment(kRangeForm, {&range, 1}); }

void SerializeSegments(std::span<const RowRange> runs, FunctionRef<void(std::string_view)> visit) {
  if (runs.empty()) return;
  const std::vector<Cut> cuts = PlanCuts(runs);
  std::vector<size_t> ends;
  for (size_t end = runs.size(); end > 0; end = cuts[end - 1].first_run) ends.push_back(end);
  for (auto end = ends.rbegin(); end != ends.rend(); ++end) {
    const Cut cut = cuts[*end - 1];
    visit(SerializeSegment(cut.form, runs.subspan(cut.first_run, *end - cut.first_run)));
  }
}

}  // namespace wimble::table
