#include "table/ids/row_ids.h"

#include <unordered_map>

#include "io/checksums.h"
#include "table/deletions.h"
#include "table/read/fragment_reader.h"

namespace wimble::table {
namespace {

// A message this short is parsed sooner than it is found in the cache.
constexpr size_t kShortMessage = 32;

// Its address names a kind of cache entry.
template <class T>
constexpr char kSequenceTag = 0;

template <class T>
CacheKey SequenceKey(uint64_t part) {
  return {reinterpret_cast<uintptr_t>(&kSequenceTag<T>), part};
}

// It is cached under its message's address, which no other can have while this holds it.
template <class Sequence>
struct ParsedSequence {
  Buffer message;
  Sequence sequence;

  uint64_t size_bytes() const { return message.size() + sequence.size_bytes(); }
};

template <class Sequence>
std::shared_ptr<const Sequence> LoadInline(const Table& table, const Buffer& message) {
  const auto parse = [&] {
    if constexpr (std::is_same_v<Sequence, VersionRuns>) {
      return Sequence::Parse(message.bytes());
    } else {
      return Sequence::Parse(message);
    }
  };
  if (message.size() <= kShortMessage) return std::make_shared<Sequence>(parse());
  using Parsed = ParsedSequence<Sequence>;
  const auto parsed =
      table.cache().Get(SequenceKey<Parsed>(reinterpret_cast<uintptr_t>(message.data())),
                        Reuse::kLater, [&] { return Parsed{message, parse()}; });
  return {parsed, &parsed->sequence};
}

template <class Sequence>
std::shared_ptr<const Sequence> LoadHidden(const Table& table, const FragmentEntry& fragment,
                                           int32_t field) {
  std::string name = std::to_string(field);
  for (const DataFileEntry& file : fragment.files) {
    if (std::ranges::count(file.fields, field) != 0) name += table.LocateData(file).uri();
  }
  return table.home().cache->Get(SequenceKey<Sequence>(Hash(AsBytes(name))), Reuse::kLater, [&] {
    return Sequence::Of(ReadHiddenColumn(table, fragment, field));
  });
}

template <class Sequence>
std::shared_ptr<const Sequence> LoadSequence(const Table& table, const FragmentEntry& fragment,
                                             const StoredSequence& stored, int32_t field) {
  const auto where = [&] {
    return Format("the {} of fragment {}", field == kRowIdField ? "row IDs" : "lineage",
                  fragment.id);
  };
  return WithErrorContext(where, [&] {
    auto sequence = stored.in_column ? LoadHidden<Sequence>(table, fragment, field)
                                     : LoadInline<Sequence>(table, stored.bytes);
    if (sequence->size() != fragment.physical_rows) {
      throw CorruptError("{} entries for {} rows", sequence->size(), fragment.physical_rows);
    }
    return sequence;
  });
}

std::shared_ptr<const VersionRuns> LoadVersions(const Table& table, const FragmentEntry& fragment,
                                                const StoredSequence& stored, int32_t field) {
  if (stored.present()) return LoadSequence<VersionRuns>(table, fragment, stored, field);
  return std::make_shared<VersionRuns>(VersionRuns::Constant(fragment.physical_rows, 1));
}

auto DeletionsIn(const Table& table) {
  return [&table](uint32_t id) {
    return DeletedRows(table, table.fragments().Entry(table.fragments().Find(id).value()));
  };
}

std::shared_ptr<const RowIdIndex> RowIdIndexOf(const Table& table) {
  return table.cache().Get(SequenceKey<RowIdIndex>(0), Reuse::kLater, [&] {
    std::vector<RowIdIndex::Fragment> fragments;
    fragments.reserve(table.fragments().size());
    for (size_t i = 0; i < table.fragments().size(); ++i) {
      const FragmentEntry entry = table.fragments().Entry(i);
      fragments.push_back(
          {static_cast<uint32_t>(entry.id), RowIdsOf(table, entry), entry.deletions.has_value()});
    }
    return RowIdIndex(fragments, DeletionsIn(table), table.memory());
  });
}

void KeepLiveAddresses(const Table& table, std::span<const uint64_t> candidates,
                       uint64_t* addresses) {
  std::unordered_map<uint32_t, std::shared_ptr<const Roaring>> deleted;
  const auto is_live = [&](uint64_t address) {
    const std::optional<size_t> position = table.fragments().Find(FragmentOf(address));
    if (!position) return false;
    const FragmentSummary& fragment = table.fragments()[*position];
    if (OffsetOf(address) >= fragment.physical_rows) return false;
    if (!fragment.has_deletions) return true;
    std::shared_ptr<const Roaring>& rows = deleted[fragment.id];
    if (!rows) rows = DeletedRows(table, table.fragments().Entry(*position));
    return !rows->Contains(OffsetOf(address));
  };
  for (const uint64_t address : candidates) *addresses++ = is_live(address) ? address : kNoAddress;
}

}  // namespace

std::shared_ptr<const RowIdSequence> RowIdsOf(const Table& table, const FragmentEntry& fragment) {
  if (table.manifest().has_stable_row_ids()) {
    return LoadSequence<RowIdSequence>(table, fragment, fragment.row_ids, kRowIdField);
  }
  const uint64_t first = MakeAddress(fragment.id, 0);
  return std::make_shared<RowIdSequence>(
      RowIdSequence::OfRange({first, CheckedAdd(first, fragment.physical_rows)}));
}

std::shared_ptr<const VersionRuns> CreatedAtOf(const Table& table, const FragmentEntry& fragment) {
  return LoadVersions(table, fragment, fragment.created_at, kCreatedAtField);
}

std::shared_ptr<const VersionRuns> UpdatedAtOf(const Table& table, const FragmentEntry& fragment) {
  return LoadVersions(table, fragment, fragment.updated_at, kUpdatedAtField);
}

void FindAddresses(const Table& table, std::span<const uint64_t> ids, uint64_t* addresses) {
  if (!table.manifest().has_stable_row_ids()) return KeepLiveAddresses(table, ids, addresses);
  if (!ids.empty()) RowIdIndexOf(table)->Find(ids, DeletionsIn(table), addresses);
}

uint64_t FindAddress(const Table& table, uint64_t id) {
  if (table.manifest().has_stable_row_ids())
    return RowIdIndexOf(table)->Find(id, DeletionsIn(table));
  KeepLiveAddresses(table, {&id, 1}, &id);
  return id;
}

}  // namespace wimble::table
