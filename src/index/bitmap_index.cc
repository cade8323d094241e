// A bitmap index lists each distinct value with the rows that have it. A label list does the same
// for the elements of lists, and keeps the rows of null lists in a global buffer.
//
//   bitmap_page_lookup.lance   keys, bitmaps   Wimble sorts the keys; older writers did not

#include "array/builder.h"
#include "expr/list_tests.h"
#include "expr/values/vectors.h"
#include "index/ordering.h"
#include "index/scalar_index.h"
#include "write/values.h"

namespace wimble::index {
namespace {

constexpr std::string_view kBitmapsName = "bitmap_page_lookup.lance";
constexpr std::string_view kNullListsKey = "lance:label_list_nulls";
// Fetching and parsing a key's set takes about as long as fetching this many rows.
constexpr uint64_t kRowsPerKey = 4;
constexpr uint64_t kKeysAtOnce = 256;
constexpr uint64_t kBatchBytes = 1 << 20;

class BitmapIndex : public ScalarIndex {
 public:
  BitmapIndex(const Folder& folder, const TypePtr& key_type)
      : ScalarIndex(IndexFile(folder, kBitmapsName)),
        keys_(head().Read("keys", key_type, folder.context.memory())) {}

  uint64_t size_bytes() const override { return sizeof *this + keys_.size_bytes(); }
  Statistics Describe() const override { return {{"num_bitmaps", keys_.length}}; }

  std::optional<Postings> Search(const Query& query) const override {
    Bitmap matches(query.memory);
    Evaluate(query.predicate, keys_, matches, query.memory);
    return RowsOf(matches, query);
  }

 protected:
  const Array& keys() const { return keys_; }

  std::optional<Postings> RowsOf(const Bitmap& wanted_keys, const Query& query) const {
    if (wanted_keys.Count() * kRowsPerKey > query.budget_rows) return std::nullopt;
    const Vec<uint32_t> picks = wanted_keys.ToIndices();
    Postings rows;
    // The first few show how many fit in a megabyte.
    for (uint64_t done = 0, count = 4; done < picks.size();) {
      query.stop.Poll();
      const Rows some = Rows(0, picks).Slice(done, std::min(count, picks.size() - done));
      const Array sets = head().Read("bitmaps", MakeType(TypeId::kLargeBinary), some, query.memory);
      for (uint64_t i = 0; i < sets.length; ++i)
        rows.Add(Postings::Parse(AsBytes(sets.BytesAt(i))));
      done += sets.length;
      count = std::clamp<uint64_t>(count * kBatchBytes / sets.size_bytes(), 1, kKeysAtOnce);
    }
    return rows;
  }

 private:
  Array keys_;
};

class LabelListIndex final : public BitmapIndex {
 public:
  using BitmapIndex::BitmapIndex;

  std::optional<Postings> Search(const Query& query) const override {
    const Predicate& predicate = query.predicate;
    if (std::holds_alternative<NoValue>(predicate.test) && !predicate.negated) {
      return head().RowsUnder(kNullListsKey, query.memory);
    }
    std::optional<Postings> rows;
    for (const ProgramPtr& needed : NeededElements(predicate, query.memory)) {
      const Array labels = needed->Run({&keys(), 1}, keys().length, query.memory);
      std::optional<Postings> having = RowsOf(RowsWhere(labels, true, query.memory), query);
      if (having && rows) having->Keep(*rows);
      if (having) rows = std::move(having);
    }
    return rows;
  }
};

// Takes entries in order of value, and writes each key once all its rows have come.
class BitmapWriter {
 public:
  BitmapWriter(const TypePtr& type, const BuildOptions& options)
      : memory_(options.context->memory()),
        file_(options, kBitmapsName,
              {{"keys", options.key_type}, {"bitmaps", MakeType(TypeId::kBinary)}}),
        keys_(MakeBuilder(type, memory_)),
        offsets_(memory_, 1, 0),
        sets_(memory_) {}

  IndexFileWriter& file() { return file_; }

  void Add(const Array& values, const Array& addresses) {
    const std::span rows(addresses.values.As<uint64_t>(), addresses.length);
    for (uint64_t begin = 0, end = 0; begin < values.length; begin = end) {
      for (++end; end < values.length && IsSame(values, begin, values, end);) ++end;
      if (begin != 0 || key_count_ == 0 || !IsSame(previous_, previous_.length - 1, values, 0)) {
        CloseKey();
        keys_->Append(values, RowRange{begin, begin + 1});
        ++key_count_;
      }
      rows_.Add(rows.subspan(begin, end - begin));
    }
    previous_ = values;
  }

  WrittenFile Finish() {
    CloseKey();
    Flush();
    file_.Set("lance:index_stats", Format(R"({{"num_bitmaps":{}}})", key_count_));
    return file_.Finish();
  }

 private:
  static bool IsSame(const Array& a, uint64_t i, const Array& b, uint64_t j) {
    if (!a.IsValid(i) || !b.IsValid(j)) return a.IsValid(i) == b.IsValid(j);
    if (a.type->id != TypeId::kBool) return a.BytesAt(i) == b.BytesAt(j);
    return GetBit(a.values.data(), i) == GetBit(b.values.data(), j);
  }

  void CloseKey() {
    if (rows_.lows.empty()) return;
    const std::string set = std::exchange(rows_, {}).Serialize();
    sets_.Append(AsBytes(set));
    if (sets_.size() > INT32_MAX) throw LimitError("a value has too many rows for a bitmap index");
    offsets_.Push(sets_.size());
    if (sets_.size() >= kBatchBytes) Flush();
  }

  void Flush() {
    const Array keys = std::exchange(keys_, MakeBuilder(keys_->type(), memory_))->Finish();
    file_.Add({keys,
               {.type = MakeType(TypeId::kBinary),
                .length = keys.length,
                .values = offsets_.Finish(),
                .data = {sets_.Finish()}}});
    offsets_.Push(0);
  }

  Memory& memory_;
  IndexFileWriter file_;
  std::unique_ptr<Builder> keys_;  // The last is open: its rows are still coming.
  Vec<uint32_t> offsets_;
  Vec<uint8_t> sets_;
  Postings rows_;
  Array previous_;
  uint64_t key_count_ = 0;
};

std::vector<WrittenFile> BuildBitmap(std::unique_ptr<BatchReader> rows,
                                     const BuildOptions& options) {
  BitmapWriter writer(ValueType(*rows), options);
  SortEntries(std::move(rows), options,
              [&](const Array& values, const Array& addresses) { writer.Add(values, addresses); });
  return {writer.Finish()};
}

std::vector<WrittenFile> BuildLabelList(std::unique_ptr<BatchReader> rows,
                                        const BuildOptions& options) {
  Memory& memory = options.context->memory();
  const TypePtr type = ValueType(*rows)->children[0].type;
  Postings null_lists;
  const auto flatten = [&](std::vector<Array> columns) -> std::vector<Array> {
    const Array& lists = columns[0];
    Vec<uint32_t> picks(memory);
    Vec<uint64_t> owners(memory);
    for (uint64_t row = 0; row < lists.length; ++row) {
      const uint64_t address = columns[1].values.As<uint64_t>()[row];
      if (!lists.IsValid(row)) null_lists.Add({&address, 1});
      const RowRange elements = lists.IsValid(row) ? ElementsAt(lists, row) : RowRange{};
      if (elements.end > UINT32_MAX) throw LimitError("a batch of lists has over 2^32 elements");
      for (uint64_t element = elements.begin; element < elements.end; ++element) {
        picks.Push(element);
        owners.Push(address);
      }
    }
    return {Select(lists.children[0], Rows(0, picks), memory), NumberArray(std::move(owners))};
  };
  BitmapWriter writer(type, options);
  SortEntries(MapEntries(std::move(rows), type, flatten), options,
              [&](const Array& values, const Array& addresses) { writer.Add(values, addresses); });
  writer.file().SetRows(std::string(kNullListsKey), null_lists);
  return {writer.Finish()};
}

bool IsListOfOrdered(const Type& type) {
  return (type.id == TypeId::kList || type.id == TypeId::kLargeList) &&
         IsOrdered(*type.children[0].type);
}

std::unique_ptr<const ScalarIndex> OpenBitmap(const Folder& folder, const TypePtr& type) {
  return std::make_unique<BitmapIndex>(folder, type);
}

std::unique_ptr<const ScalarIndex> OpenLabelList(const Folder& folder, const TypePtr& type) {
  return std::make_unique<LabelListIndex>(folder, type->children[0].type);
}

}  // namespace

constinit const IndexKind kBitmap{.name = "Bitmap",
                                  .version = 0,
                                  .address_version = 1,
                                  .accepts = IsOrdered,
                                  .open = OpenBitmap,
                                  .build = BuildBitmap};

constinit const IndexKind kLabelList{.name = "LabelList",
                                     .version = 1,
                                     .address_version = 2,
                                     .accepts = IsListOfOrdered,
                                     .open = OpenLabelList,
                                     .build = BuildLabelList};

}  // namespace wimble::index
