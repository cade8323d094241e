#include "table/index/segments.h"

#include "io/checksums.h"
#include "table/ids/row_ids.h"

namespace wimble::table {
namespace {

// Their addresses name kinds of cache entry.
constexpr char kOpenedIndexTag = 0;
constexpr char kTrustedTag = 0;
constexpr char kFragmentIdsTag = 0;

CacheKey KeyUnder(const char& tag, uint64_t part) {
  return {reinterpret_cast<uintptr_t>(&tag), part};
}

struct OpenedIndex {
  std::shared_ptr<const index::ScalarIndex> index;

  uint64_t size_bytes() const { return sizeof *this + (index ? index->size_bytes() : 0); }
};

index::Postings AddressesOf(const Table& table, const index::Postings& ids) {
  Vec<uint64_t> rows(table.memory());
  for (const auto& [high, lows] : ids.lows) {
    const uint64_t base = uint64_t{high} << 32;
    const uint64_t end = table.manifest().next_row_id;
    lows.VisitRuns({0, std::min(end - std::min(base, end), kMaxFragmentRows)}, [&](RowRange run) {
      for (uint64_t low = run.begin; low < run.end; ++low) rows.Push(base + low);
    });
  }
  Vec<uint64_t> addresses(table.memory(), rows.size());
  FindAddresses(table, rows, addresses.data());
  std::ranges::sort(addresses);
  index::Postings found;
  found.Add({addresses.begin(), std::ranges::lower_bound(addresses, kNoAddress)});
  return found;
}

}  // namespace

TypePtr IndexedType(const FieldChain& field) {
  for (const SchemaField* step : field) {
    if (step->is_blob() || step->arrow.extension().ends_with(".json")) return nullptr;
    if (step != field.back() && step->arrow.type->id != TypeId::kStruct) return nullptr;
  }
  return field.empty() ? nullptr : PlainType(field.back()->arrow.type);
}

Roaring FragmentIds(const Table& table) {
  return *table.cache().Get(KeyUnder(kFragmentIdsTag, 0), Reuse::kLater, [&] {
    Roaring ids;
    for (const FragmentSummary& fragment : table.fragments()) ids.Add(fragment.id);
    return ids;
  });
}

Roaring CoveredFragments(const Table& table, const IndexEntry& entry) {
  if (!entry.coverage) return {};
  return Roaring::Parse(AsBytes(*entry.coverage)).Intersect(FragmentIds(table));
}

bool HasReuseIndex(const Table& table) {
  return std::ranges::any_of(table.manifest().indexes, &IndexEntry::is_reuse_index);
}

std::optional<IndexSegment> IndexSegment::Of(const Table& table, const IndexEntry& entry) {
  IndexSegment segment;
  segment.table_ = &table;
  segment.entry_ = &entry;
  segment.kind_ = index::FindKind(entry.Kind());
  if (segment.kind_ == nullptr || entry.fields.size() != 1 ||
      entry.index_version > segment.kind_->address_version) {
    return std::nullopt;
  }
  segment.field_ = FindField(table.fields(), entry.fields[0]);
  segment.type_ = IndexedType(segment.field_);
  if (!segment.type_ || !segment.kind_->accepts(*segment.type_)) return std::nullopt;
  return segment;
}

bool IndexSegment::holds_stable_ids() const {
  return table_->manifest().has_stable_row_ids() && entry_->StoresAddresses() == false;
}

template <class Action>
decltype(auto) IndexSegment::Explained(const Action& action) const {
  try {
    return action();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCorrupt && error.code() != ErrorCode::kNotFound) throw;
    throw CorruptError(
        "index '{}' is damaged: {}; create it again, or scan with use_scalar_index=False",
        entry_->name, error.what());
  }
}

std::shared_ptr<const index::ScalarIndex> IndexSegment::Open() const {
  const auto open = [&]() -> OpenedIndex {
    const Location folder = table_->LocateIndex(*entry_);
    const auto file = [&](std::string_view name) { return folder.store->Open(folder.Join(name)); };
    try {
      return {kind_->open({table_->context(), file, table_->home().verify}, type_)};
    } catch (const UnsupportedError&) {
      return {};
    }
  };
  // A caller may choose a UUID again once cleanup has freed it.
  const CacheKey key =
      KeyUnder(kOpenedIndexTag, Hash(entry_->uuid.bytes) ^ entry_->created_millis.value_or(0));
  return Explained([&] { return table_->home().cache->Get(key, Reuse::kLater, open); })->index;
}

std::shared_ptr<const Roaring> IndexSegment::TrustedFragments() const {
  return table_->cache().Get(KeyUnder(kTrustedTag, reinterpret_cast<uintptr_t>(entry_)),
                             Reuse::kLater, [&] { return FindTrustedFragments(); });
}

Roaring IndexSegment::FindTrustedFragments() const {
  Roaring trusted = CoveredFragments(*table_, *entry_);
  const auto opened = trusted.empty() ? nullptr : Open();
  if (!opened) return {};

  // With a reuse index, an entry may cover fragments that its files know by older addresses. Only
  // Wimble's files say which fragments they were built from.
  if (HasReuseIndex(*table_)) {
    trusted = Explained([&] {
      const std::optional<std::string> built = opened->head().Note(table_->memory());
      return built ? trusted.Intersect(Roaring::Parse(AsBytes(*built))) : Roaring();
    });
  }
  if (std::optional<index::Postings> span = opened->DoubtfulSpan()) {
    for (const uint32_t id : trusted.ToVector()) {
      const FragmentEntry fragment =
          table_->fragments().Entry(table_->fragments().Find(id).value());
      const Roaring missed = Roaring::OfRange({0, fragment.physical_rows}).Subtract(span->lows[id]);
      if (!missed.empty()) trusted.Remove(id);
    }
  }
  return trusted;
}

std::optional<index::Postings> IndexSegment::Search(const index::Query& query) const {
  const auto opened = Open();
  if (!opened) return std::nullopt;
  std::optional<index::Postings> rows = Explained([&] { return opened->Search(query); });
  return rows && holds_stable_ids() ? AddressesOf(*table_, *rows) : std::move(rows);
}

}  // namespace wimble::table
