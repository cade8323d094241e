// A deletion file is an Arrow IPC file with one column of u32s, or a Roaring bitmap. Wimble writes
// the bitmap, and after it, where other readers do not look, an XXH3-64 of the bitmap.
//
// Whether the checksum must be there is told by the file's ID, which the manifest holds and every
// writer carries forward. So no damage to the file can make it pass for one that never had any.

#include "table/deletions.h"

#include "base/random.h"
#include "expr/arrow/ipc.h"
#include "io/checksums.h"
#include "table/settings.h"

namespace wimble::table {
namespace {

constexpr uint64_t kChecksummedId = 0x57494D42;  // "WIMB", as the high half of an ID.
constexpr char kDeletionsTag = 0;                // Its address names a kind of cache entry.

// The ID is mixed in, so that one sound file cannot stand in for another.
uint64_t DeletionChecksum(Bytes bitmap, uint64_t id) { return Hash(bitmap) ^ id; }

Roaring ParseBitmapFile(Bytes file, uint64_t id, bool verify) {
  if (verify && id >> 32 == kChecksummedId) {
    ByteReader in(file, "the file");
    file = in.Take(file.size() - std::min(file.size(), sizeof(uint64_t)));
    if (in.Read<uint64_t>() != DeletionChecksum(file, id)) {
      throw CorruptError("the checksum does not match");
    }
  }
  return Roaring::Parse(file);
}

Roaring ReadDeletionFile(const Table& table, const FragmentEntry& fragment, const Location& file) {
  const Buffer bytes = ReadWhole(*file.store->Open(file.path), table.memory());
  return WithErrorContext(
      [&] { return file.uri(); },
      [&] {
        if (fragment.deletions->kind == DeletionEntry::Kind::kBitmap) {
          return ParseBitmapFile(bytes.bytes(), fragment.deletions->id, table.home().verify);
        }
        Vec<uint32_t> offsets =
            ReadIpcNumbers(bytes.bytes(), fragment.physical_rows, table.memory());
        std::ranges::sort(offsets);
        return Roaring::Of(offsets);
      });
}

std::shared_ptr<const Roaring> LoadDeletions(const Table& table, const FragmentEntry& fragment) {
  const auto cached = [&](std::string_view name, const auto& load) {
    const CacheKey key{reinterpret_cast<uintptr_t>(&kDeletionsTag), Hash(AsBytes(name))};
    return table.home().cache->Get(key, Reuse::kLater, load);
  };
  if (const std::optional<std::string>& bitmap = fragment.deletions->inline_bitmap) {
    return cached(*bitmap, [&] { return Roaring::Parse(AsBytes(*bitmap)); });
  }
  const Location file = table.LocateDeletions(fragment.id, *fragment.deletions);
  return cached(file.uri(), [&] { return ReadDeletionFile(table, fragment, file); });
}

}  // namespace

bool HasChecksum(const DeletionEntry& deletions) {
  return deletions.kind == DeletionEntry::Kind::kBitmap && deletions.id >> 32 == kChecksummedId;
}

std::shared_ptr<const Roaring> DeletedRows(const Table& table, const FragmentEntry& fragment) {
  static const Roaring kNone;
  if (!fragment.deletions) return {std::shared_ptr<const void>(), &kNone};
  return WithErrorContext([&] { return Format("the deletions of fragment {}", fragment.id); },
                          [&] {
                            auto rows = LoadDeletions(table, fragment);
                            const uint64_t count = fragment.deletions->row_count;
                            if (count != 0 && count != rows->size()) {
                              throw CorruptError("{} rows are listed, but the manifest says {}",
                                                 rows->size(), count);
                            }
                            if (rows->end() > fragment.physical_rows) {
                              throw CorruptError("row {} is listed, of only {}", rows->end() - 1,
                                                 fragment.physical_rows);
                            }
                            return rows;
                          });
}

uint64_t CountLiveRows(const Table& table, size_t position) {
  const FragmentSummary& fragment = table.fragments()[position];
  uint64_t deleted = fragment.deleted_rows;
  if (fragment.has_deletions && (deleted == 0 || deleted > fragment.physical_rows)) {
    deleted = DeletedRows(table, table.fragments().Entry(position))->size();
  }
  return fragment.physical_rows - deleted;
}

uint64_t CountLiveRows(const Table& table) {
  uint64_t count = 0;
  for (size_t i = 0; i < table.fragments().size(); ++i) count += CountLiveRows(table, i);
  return count;
}

std::optional<FragmentEntry> WithDeletedRows(Draft& draft, FragmentEntry fragment,
                                             const Roaring& deleted) {
  if (deleted.end() > fragment.physical_rows) {
    throw InvalidArgumentError("fragment {} has {} rows, so row {} cannot be deleted", fragment.id,
                               fragment.physical_rows, deleted.end() - 1);
  }
  if (deleted.size() == fragment.physical_rows) return std::nullopt;
  fragment.deletions.reset();
  if (deleted.empty()) return fragment;

  DeletionEntry& entry = fragment.deletions.emplace();
  entry.read_version = draft.table().version();
  entry.id = kChecksummedId << 32 | RandomBits() >> 32;
  entry.row_count = deleted.size();
  std::string bytes = deleted.Serialize();
  const Settings settings(draft.table().manifest().config, "lance.deletions.");
  if (bytes.size() <= settings.Count("inline_max_bytes").value_or(0)) {
    entry.inline_bitmap = std::move(bytes);
    return fragment;
  }
  const uint64_t checksum = DeletionChecksum(AsBytes(bytes), entry.id);
  bytes.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  draft.Write(DeletionPath(fragment.id, entry), AsBytes(bytes));
  return fragment;
}

}  // namespace wimble::table
