// A zone map keeps the bounds of each stretch of a fragment. They leave out nulls and NaNs.
//
//   zonemap.lance   min, max, null_count, nan_count, negative_nan_count (not in version 0),
//                   fragment_id, zone_start, zone_length; a global buffer has the null rows

#include "array/builder.h"
#include "index/block_bounds.h"
#include "index/ordering.h"
#include "index/scalar_index.h"
#include "write/values.h"

namespace wimble::index {
namespace {

constexpr std::string_view kZonesName = "zonemap.lance";
constexpr uint64_t kRowsPerZone = 8192;
constexpr uint64_t kHalfSpan = uint64_t{1} << 32;  // Of either half of an address.

class ZoneMapIndex final : public ScalarIndex {
 public:
  ZoneMapIndex(const Folder& folder, const TypePtr& type, Memory& memory)
      : ScalarIndex(IndexFile(folder, kZonesName)),
        fragments_(head().ReadCounts("fragment_id", TypeId::kUInt64, memory)),
        starts_(head().ReadCounts("zone_start", TypeId::kUInt64, memory)),
        lengths_(head().ReadCounts("zone_length", TypeId::kUInt64, memory)),
        bounds_(ReadBounds(type, memory)) {
    for (uint64_t zone = 0; zone < bounds_.count(); ++zone) {
      if (fragments_[zone] >= kHalfSpan || CheckedAdd(starts_[zone], lengths_[zone]) > kHalfSpan) {
        throw CorruptError("zone {} lies outside any fragment", zone);
      }
    }
  }

  uint64_t size_bytes() const override {
    return sizeof *this + bounds_.size_bytes() + 3 * sizeof(uint64_t) * bounds_.count();
  }

  std::optional<uint64_t> block_rows() const override {
    return std::clamp<uint64_t>(head().Number("rows_per_zone").value_or(kRowsPerZone), 1,
                                UINT32_MAX);
  }

  Statistics Describe() const override {
    return {{"num_zones", bounds_.count()}, {"rows_per_zone", block_rows().value()}};
  }

  std::optional<Postings> Search(const Query& query) const override {
    const std::optional<ZoneVerdicts> verdicts = bounds_.Judge(query.predicate, query.memory);
    if (!verdicts) return std::nullopt;
    Postings rows;
    verdicts->some.ForEach(true, [&](uint64_t zone) { AddZone(zone, rows); });
    return rows;
  }

  // Early writers counted a zone's live rows, rather than its offsets.
  std::optional<Postings> DoubtfulSpan() const override {
    if (head().HasColumn("negative_nan_count")) return std::nullopt;
    Postings rows;
    for (uint64_t zone = 0; zone < bounds_.count(); ++zone) AddZone(zone, rows);
    return rows;
  }

 private:
  BlockBounds ReadBounds(const TypePtr& type, Memory& memory) const {
    const Vec<uint64_t> nulls = head().ReadCounts("null_count", TypeId::kUInt32, memory);
    const Vec<uint64_t> nans = head().ReadCounts("nan_count", TypeId::kUInt32, memory);
    const auto contents = [&](uint64_t zone) {
      return BlockBounds::Contents{lengths_[zone], nulls[zone], nans[zone] != 0};
    };
    return {head().Read("min", type, memory), head().Read("max", type, memory), contents, memory};
  }

  void AddZone(uint64_t zone, Postings& rows) const {
    if (lengths_[zone] == 0) return;
    rows.lows[fragments_[zone]].AddRange({starts_[zone], starts_[zone] + lengths_[zone]});
  }

  Vec<uint64_t> fragments_;
  Vec<uint64_t> starts_;
  Vec<uint64_t> lengths_;
  BlockBounds bounds_;
};

// The rows of the least and the greatest values, nulls and NaNs aside.
std::optional<std::array<uint32_t, 2>> FindExtremes(const Array& values, Memory& memory) {
  Bitmap ordinary = NanRows(values, memory);
  ordinary.Invert();
  if (const Validity valid = values.CopyValidity(memory)) ordinary.And(*valid);
  const Vec<uint32_t> rows = ordinary.ToIndices();
  if (rows.empty()) return std::nullopt;
  return VisitKeys(values, [&](const auto& key) {
    const auto [least, greatest] = std::ranges::minmax_element(rows, {}, key);
    return std::array{*least, *greatest};
  });
}

class ZoneMapWriter {
 public:
  ZoneMapWriter(const TypePtr& type, const BuildOptions& options)
      : options_(options),
        memory_(options.context->memory()),
        zone_rows_(options.block_rows.value_or(kRowsPerZone)),
        extremes_(MakeBuilder(type, memory_)),
        min_(MakeBuilder(type, memory_)),
        max_(MakeBuilder(type, memory_)),
        zones_(memory_) {}

  void Add(const Array& values, std::span<const uint64_t> addresses) {
    for (uint64_t begin = 0, end = 0; begin < values.length; begin = end) {
      const uint64_t offset = addresses[begin] % kHalfSpan;
      const uint64_t fragment = addresses[begin] / kHalfSpan;
      const uint64_t window = offset / zone_rows_;
      if (zones_.empty() || zones_.back().fragment != fragment ||
          zones_.back().start / zone_rows_ != window) {
        CloseZone();
        zones_.Push({.fragment = fragment, .start = offset});
      }
      const uint64_t last =
          fragment * kHalfSpan + std::min((window + 1) * zone_rows_, kHalfSpan) - 1;
      end = std::upper_bound(addresses.begin() + begin, addresses.end(), last) - addresses.begin();
      AddToZone(Slice(values, begin, end - begin, memory_), addresses.subspan(begin, end - begin));
    }
  }

  WrittenFile Finish() {
    CloseZone();
    std::vector<Field> fields{{"min", options_.key_type}, {"max", options_.key_type}};
    std::vector<Array> columns{min_->Finish(), max_->Finish()};
    const auto add = [&]<class T>(const char* name, T Zone::* member) {
      Vec<T> numbers(memory_);
      for (const Zone& zone : zones_) numbers.Push(zone.*member);
      columns.push_back(NumberArray(std::move(numbers)));
      fields.push_back({name, columns.back().type, false});
    };
    add("null_count", &Zone::nulls);
    add("nan_count", &Zone::nans);
    add("negative_nan_count", &Zone::negative_nans);
    add("fragment_id", &Zone::fragment);
    add("zone_start", &Zone::start);
    add("zone_length", &Zone::length);
    IndexFileWriter file(options_, kZonesName, std::move(fields));
    file.Add(columns);
    file.Set("rows_per_zone", std::to_string(zone_rows_));
    file.SetRows("null_bitmap", null_rows_);
    return file.Finish();
  }

 private:
  struct Zone {
    uint32_t nulls = 0;
    uint32_t nans = 0;
    uint32_t negative_nans = 0;
    uint64_t fragment = 0;
    uint64_t start = 0;
    uint64_t length = 0;  // Up to its last live row.
  };

  void AddToZone(const Array& values, std::span<const uint64_t> addresses) {
    Zone& zone = zones_.back();
    zone.length = addresses.back() % kHalfSpan + 1 - zone.start;
    if (const Validity valid = values.CopyValidity(memory_)) {
      valid->ForEach(false, [&](uint64_t row) {
        ++zone.nulls;
        null_rows_.Add(addresses.subspan(row, 1));
      });
    }
    NanRows(values, memory_).ForEach(true, [&](uint64_t row) {
      ++zone.nans;
      zone.negative_nans += AsBytes(values.BytesAt(row)).back() >> 7;
    });
    if (const auto rows = FindExtremes(values, memory_)) extremes_->AppendPicked(values, *rows);
  }

  void CloseZone() {
    if (zones_.empty()) return;
    const Array values = std::exchange(extremes_, MakeBuilder(min_->type(), memory_))->Finish();
    if (const auto rows = FindExtremes(values, memory_)) {
      min_->AppendPicked(values, std::span(*rows).first(1));
      max_->AppendPicked(values, std::span(*rows).last(1));
    } else {
      min_->AppendNulls(1);
      max_->AppendNulls(1);
    }
  }

  const BuildOptions& options_;
  Memory& memory_;
  uint64_t zone_rows_;
  std::unique_ptr<Builder> extremes_;  // Of each piece of the last zone.
  std::unique_ptr<Builder> min_;
  std::unique_ptr<Builder> max_;
  Vec<Zone> zones_;
  Postings null_rows_;
};

std::vector<WrittenFile> BuildZoneMap(std::unique_ptr<BatchReader> rows,
                                      const BuildOptions& options) {
  ZoneMapWriter writer(ValueType(*rows), options);
  while (const std::optional<Array> batch = rows->Next()) {
    options.stop->Poll();
    writer.Add(batch->children[0], {batch->children[1].values.As<uint64_t>(), batch->length});
  }
  return {writer.Finish()};
}

std::unique_ptr<const ScalarIndex> OpenZoneMap(const Folder& folder, const TypePtr& type) {
  return std::make_unique<ZoneMapIndex>(folder, type, folder.context.memory());
}

}  // namespace

constinit const IndexKind kZoneMap{.name = "ZoneMap",
                                   .version = 1,
                                   .address_version = 1,
                                   .block_option = "rows_per_zone",
                                   .default_block_rows = kRowsPerZone,
                                   .accepts = IsOrdered,
                                   .open = OpenZoneMap,
                                   .build = BuildZoneMap};

}  // namespace wimble::index
