// A B-tree has two levels, a file each. Page k is the `batch_size` rows from k x batch_size.
//
//   page_data.lance     values, ids                      every row, sorted by value
//   page_lookup.lance   min, max, null_count, page_idx   each page's first and last values

#include "array/builder.h"
#include "expr/values/scalar.h"
#include "index/block_bounds.h"
#include "index/ordering.h"
#include "index/scalar_index.h"
#include "write/values.h"

namespace wimble::index {
namespace {

constexpr std::string_view kDataName = "page_data.lance";
constexpr std::string_view kLookupName = "page_lookup.lance";
constexpr uint64_t kPageRows = 4096;
// Bounds the memory of a search, and the time between two looks at the stop token.
constexpr uint64_t kRowsAtOnce = 1 << 16;

IndexFile OpenLookup(const Folder& folder) {
  IndexFile lookup(folder, kLookupName);
  if (lookup.Text("range_partitioned") == "true") throw UnsupportedError("the B-tree is in parts");
  return lookup;
}

BlockBounds ReadPageBounds(const IndexFile& lookup, const TypePtr& type, uint64_t page_rows,
                           uint64_t row_count, Memory& memory) {
  if (lookup.Number("batch_size") == 0 || lookup.row_count() != CeilDiv(row_count, page_rows)) {
    throw CorruptError("{} pages are listed for {} rows", lookup.row_count(), row_count);
  }
  const Vec<uint64_t> numbers = lookup.ReadCounts("page_idx", TypeId::kUInt32, memory);
  for (uint64_t page = 0; page < numbers.size(); ++page) {
    if (numbers[page] != page) throw UnsupportedError("the B-tree's pages are not in order");
  }
  const Array min = lookup.Read("min", type, memory);
  const Array max = lookup.Read("max", type, memory);
  const Vec<uint64_t> nulls = lookup.ReadCounts("null_count", TypeId::kUInt32, memory);
  Bitmap nans = NanRows(min, memory);
  nans.Or(NanRows(max, memory));
  const auto contents = [&](uint64_t page) {
    return BlockBounds::Contents{std::min(page_rows, row_count - page * page_rows), nulls[page],
                                 nans[page] || nulls[page] != 0};
  };
  return {min, max, contents, memory};
}

// Looks for each member of a set that falls within sorted values, rather than testing each value.
template <class Set, class Key>
void MarkMembers(const Set& set, const Key& key, RowRange valid, Bitmap& matches) {
  const auto first_not = [&](uint64_t row, const auto& is_before) {
    for (uint64_t end = valid.end; row < end;) {
      const uint64_t middle = row + (end - row) / 2;
      if (is_before(key(middle))) {
        row = middle + 1;
      } else {
        end = middle;
      }
    }
    return row;
  };
  auto member = set.begin();
  for (uint64_t row = valid.begin; row < valid.end;) {
    member = std::lower_bound(member, set.end(), key(row));
    if (member == set.end()) return;
    const uint64_t begin = first_not(row, [&](const auto& value) { return value < *member; });
    row = begin;
    while (row < valid.end && key(row) == *member) matches.Set(row++, true);
    ++member;
  }
}

Bitmap MatchSorted(const Predicate& predicate, const Array& values, Memory& memory) {
  const auto* integers = std::get_if<IntegerSet>(&predicate.test);
  const auto* texts = std::get_if<BytesSet>(&predicate.test);
  const std::optional<NumberType> number = values.type->number();
  Bitmap matches(memory);
  if (predicate.negated || !(texts || (integers && number && number->width <= sizeof(uint64_t)))) {
    Evaluate(predicate, values, matches, memory);
    return matches;
  }
  const RowRange valid{values.CountNulls(), values.length};
  matches.AppendSame(predicate.matches_null, valid.begin);
  matches.AppendSame(false, valid.size());
  if (texts) {
    MarkMembers(texts->values, [&](uint64_t row) { return values.BytesAt(row); }, valid, matches);
  } else {
    VisitInteger(*number, [&]<class T>(T) {
      const auto key = [stored = values.values.As<T>()](uint64_t row) -> Int128 {
        return stored[row];
      };
      MarkMembers(integers->values, key, valid, matches);
    });
  }
  return matches;
}

class BTree final : public ScalarIndex {
 public:
  BTree(const Folder& folder, const TypePtr& type)
      : ScalarIndex(OpenLookup(folder)),
        data_(folder, kDataName),
        page_rows_(std::max<uint64_t>(head().Number("batch_size").value_or(kPageRows), 1)),
        pages_(
            ReadPageBounds(head(), type, page_rows_, data_.row_count(), folder.context.memory())) {}

  uint64_t size_bytes() const override { return sizeof *this + pages_.size_bytes(); }

  std::optional<uint64_t> block_rows() const override { return page_rows_; }

  Statistics Describe() const override {
    const uint64_t count = pages_.count();
    if (count == 0) return {{"num_pages", count}};
    const auto text = [](const Array& bounds, uint64_t page) {
      const Scalar value = ScalarAt(bounds, page);
      return !value.is_null() && value.type->is_utf8() ? value.bytes() : ToString(value);
    };
    return {{"min", text(pages_.min(), 0)},
            {"max", text(pages_.max(), count - 1)},
            {"num_pages", count}};
  }

  std::optional<Postings> Search(const Query& query) const override {
    const std::optional<ZoneVerdicts> verdicts = pages_.Judge(query.predicate, query.memory);
    if (!verdicts || verdicts->all.Count() > CeilDiv(query.budget_rows, page_rows_)) {
      return std::nullopt;
    }
    Vec<uint64_t> ids(query.memory);
    for (const RowRange rows : Stretches(verdicts->some)) {
      query.stop.Poll();
      const Array values = data_.Read("values", query.predicate.type, rows, query.memory);
      const Vec<uint32_t> hits = MatchSorted(query.predicate, values, query.memory).ToIndices();
      if (ids.size() + hits.size() > query.budget_rows) return std::nullopt;
      const Array found =
          data_.Read("ids", MakeType(TypeId::kUInt64), Rows(rows.begin, hits), query.memory);
      if (found.CountNulls() != 0) throw CorruptError("a B-tree names a null row");
      ids.Append({found.values.As<uint64_t>(), found.length});
    }
    std::ranges::sort(ids);
    Postings postings;
    postings.Add(ids);
    return postings;
  }

 private:
  // The rows of these pages, with neighbours joined.
  std::vector<RowRange> Stretches(const Bitmap& pages) const {
    std::vector<RowRange> stretches;
    pages.ForEach(true, [&](uint64_t page) {
      uint64_t row = page * page_rows_;
      for (const uint64_t end = row + std::min(page_rows_, data_.row_count() - row); row < end;) {
        if (stretches.empty() || stretches.back().end != row ||
            stretches.back().size() == kRowsAtOnce) {
          stretches.push_back({row, row});
        }
        row = stretches.back().end = std::min(end, stretches.back().begin + kRowsAtOnce);
      }
    });
    return stretches;
  }

  IndexFile data_;
  uint64_t page_rows_;
  BlockBounds pages_;
};

std::vector<WrittenFile> BuildBTree(std::unique_ptr<BatchReader> rows,
                                    const BuildOptions& options) {
  Memory& memory = options.context->memory();
  const TypePtr type = ValueType(*rows);
  const uint64_t page_rows = options.block_rows.value_or(kPageRows);
  IndexFileWriter data(options, kDataName,
                       {{"values", options.key_type}, {"ids", MakeType(TypeId::kUInt64), false}});
  const auto min = MakeBuilder(type, memory);
  const auto max = MakeBuilder(type, memory);
  uint64_t row_count = 0;
  uint64_t null_count = 0;
  Array last;
  SortEntries(std::move(rows), options, [&](const Array& values, const Array& addresses) {
    const uint64_t past_start = row_count % page_rows;
    for (uint64_t row = (page_rows - past_start) % page_rows; row < values.length;
         row += page_rows) {
      min->Append(values, RowRange{row, row + 1});
    }
    for (uint64_t row = page_rows - past_start - 1; row < values.length; row += page_rows) {
      max->Append(values, RowRange{row, row + 1});
    }
    row_count += values.length;
    null_count += values.CountNulls();
    last = values;
    data.Add({values, addresses});
  });
  if (row_count % page_rows != 0) max->Append(last, RowRange{last.length - 1, last.length});

  Vec<uint32_t> nulls(memory);
  Vec<uint32_t> numbers(memory);
  for (uint64_t page = 0; page < min->length(); ++page) {
    nulls.Push(std::min(null_count, page_rows));
    null_count -= nulls.back();
    numbers.Push(page);
  }
  const TypePtr& count = MakeType(TypeId::kUInt32);
  IndexFileWriter lookup(options, kLookupName,
                         {{"min", options.key_type},
                          {"max", options.key_type},
                          {"null_count", count, false},
                          {"page_idx", count, false}});
  lookup.Set("batch_size", std::to_string(page_rows));
  lookup.Set("range_partitioned", "false");
  lookup.Add({min->Finish(), max->Finish(), NumberArray(std::move(nulls)),
              NumberArray(std::move(numbers))});
  return {data.Finish(), lookup.Finish()};
}

std::unique_ptr<const ScalarIndex> OpenBTree(const Folder& folder, const TypePtr& type) {
  return std::make_unique<BTree>(folder, type);
}

}  // namespace

constinit const IndexKind kBTree{.name = "BTree",
                                 .version = 0,
                                 .address_version = 1,
                                 .block_option = "zone_size",
                                 .default_block_rows = kPageRows,
                                 .accepts = IsOrdered,
                                 .open = OpenBTree,
                                 .build = BuildBTree};

}  // namespace wimble::index
