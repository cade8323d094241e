#include "table/read/data_file_reader.h"

#include <algorithm>

#include "array/convert.h"
#include "lance/column.h"
#include "lance/zone_maps.h"
#include "table/fields.h"
#include "table/read/descriptors.h"
#include "vortex/reader.h"

namespace wimble::table {
namespace {

// A file that is no larger is read whole, and closed.
constexpr uint64_t kWholeFileSize = uint64_t{64} << 10;
// About what a field or a column takes once it is parsed, apart from its pages.
constexpr uint64_t kFieldFootprint = 512;
// As a rule, this holds what a Lance file says of a field.
constexpr uint64_t kTailPerField = 512;
constexpr int32_t kUnwanted = -1;  // The ID of a stored field that the table no longer has.

bool HasDictionary(const TypePtr& type) { return PlainType(type) != type; }

[[noreturn]] void ThrowMisplaced(const SchemaField& field) {
  throw CorruptError("the manifest gives the field '{}' a column that does not hold it",
                     field.arrow.name);
}

class LanceDataFile final : public DataFileReader {
 public:
  LanceDataFile(Context& context, std::shared_ptr<const lance::Container> container)
      : DataFileReader(context, container->file().input().name()),
        container_(std::move(container)),
        by_column_(container_->column_count()) {
    VisitFields(container_->schema().fields, [&](const SchemaField& field) {
      if (field.column && *field.column < by_column_.size()) by_column_[*field.column] = &field;
    });
  }

 private:
  uint64_t row_count() const override { return container_->row_count(); }

  OpenedColumn MakeColumn(const SchemaField& field, Memory& memory) const override {
    OpenedColumn opened;
    SchemaField stored = field;
    FitToFile(stored, opened.footprint);
    opened.column = ReshapedColumn(
        lance::WithZones(lance::MakeColumn(container_, stored), container_, stored), stored, field);
    if (HasDictionary(field.arrow.type)) {
      opened.categories = lance::TypeWithCategories(*container_, stored, memory);
    }
    return opened;
  }

  // Checks the field against the file's own. A packed struct is read whole, so it gets back any
  // children that have been dropped since.
  void FitToFile(SchemaField& field, uint64_t& footprint) const {
    footprint += kFieldFootprint;
    const bool are_parents_stored = container_->version() == lance::Version::k2_0;
    const bool has_stored_children = std::ranges::any_of(field.children, IsMapped);
    if (has_stored_children && !are_parents_stored) field.column.reset();
    if (field.column) {
      footprint += 6 * container_->ColumnMetadataSize(*field.column);
      if (*field.column >= by_column_.size() || by_column_[*field.column] == nullptr) {
        ThrowMisplaced(field);
      }
      const SchemaField& own = *by_column_[*field.column];
      if (own.is_packed_struct() && !field.children.empty()) return FitPacked(field, own);
      const bool fits = field.children.empty()
                            ? own.is_blob() || CanConvert(*own.arrow.type, *field.arrow.type)
                            : own.arrow.type->shape() == field.arrow.type->shape();
      if (!fits) ThrowMisplaced(field);
    }
    if (field.children.empty()) return;
    for (SchemaField& child : field.children) FitToFile(child, footprint);
    FollowChildren(field);
  }

  static void FitPacked(SchemaField& field, const SchemaField& own) {
    field.arrow.metadata = own.arrow.metadata;
    if (CanConvert(*own.arrow.type, *field.arrow.type)) return;
    if (own.id != field.id || field.arrow.type->id != TypeId::kStruct) ThrowMisplaced(field);
    field.children = own.children;
    FollowChildren(field);
  }

  std::shared_ptr<const lance::Container> container_;
  std::vector<const SchemaField*> by_column_;
};

// A field's column is its number, depth first, among all those of the file.
class VortexDataFile final : public DataFileReader {
 public:
  VortexDataFile(Context& context, std::shared_ptr<const vortex::Reader> reader)
      : DataFileReader(context, reader->name()),
        reader_(std::move(reader)),
        fields_(lance::NumberFields(reader_->schema())) {}

 private:
  uint64_t row_count() const override { return reader_->row_count(); }

  OpenedColumn MakeColumn(const SchemaField& field, Memory& /*memory*/) const override {
    const size_t index = FindStored(fields_.fields, field);
    SchemaField stored = fields_.fields[index];
    Renumber(stored, field);
    OpenedColumn opened{ReshapedColumn(reader_->OpenColumn(index), stored, field)};
    if (HasDictionary(field.arrow.type)) {
      opened.categories = reader_->schema().type->children[index].type;
      if (!SameType(*opened.categories, *field.arrow.type)) opened.categories = nullptr;
    }
    std::vector<uint64_t> chunks;
    opened.column->AddBoundaries(chunks);
    opened.footprint = (chunks.size() + 1) * kFieldFootprint;
    return opened;
  }

  static size_t FindStored(std::span<const SchemaField> siblings, const SchemaField& field) {
    const int64_t number = field.column ? int64_t{*field.column} : -1;
    const auto found = std::ranges::lower_bound(siblings, number, {}, &SchemaField::id);
    if (found == siblings.end() || found->id != number) ThrowMisplaced(field);
    return found - siblings.begin();
  }

  // Gives the stored field and its descendants the IDs that they have in the table.
  static void Renumber(SchemaField& stored, const SchemaField& field) {
    stored.id = field.id;
    const Type& own = *stored.arrow.type;
    const Type& type = *field.arrow.type;
    if (field.children.empty() ? !CanConvert(own, type)
                               : own.id != type.id || own.size != type.size) {
      ThrowMisplaced(field);
    }
    std::vector<const SchemaField*> wanted(stored.children.size());
    for (const SchemaField& child : field.children) {
      if (IsMapped(child)) wanted[FindStored(stored.children, child)] = &child;
    }
    for (size_t i = 0; i < wanted.size(); ++i) {
      stored.children[i].id = kUnwanted;
      if (wanted[i] != nullptr) Renumber(stored.children[i], *wanted[i]);
    }
  }

  std::shared_ptr<const vortex::Reader> reader_;
  FieldList fields_;
};

struct CachedDataFile {
  std::shared_ptr<const DataFileReader> reader;
  uint64_t footprint;

  uint64_t size_bytes() const { return footprint; }
};

// Nearby, reading again is cheaper than reading too much, which would also be held.
FileEnds ReadShortTail(const InputFile& input, const DataFileEntry& entry, Memory& memory) {
  const uint64_t size = std::min(kWholeFileSize, kTailPerField * (entry.fields.size() + 2));
  return {.tail = ExtendTail(input, {}, input.size() - size, memory)};
}

CachedDataFile OpenDataFile(const Table& table, const DataFileEntry& entry, Location location) {
  Context& context = table.context();
  std::shared_ptr<InputFile> input = location.store->Open(location.path);
  const std::string name = input->name();
  const bool is_vortex = entry.major == kVortexMajor;
  const auto open = [&]() -> CachedDataFile {
    FileEnds ends;
    if (input->size() <= kWholeFileSize) {
      ends.tail = ReadWhole(*input, context.memory());
      ends.head = ends.tail.Slice(0, std::min<uint64_t>(8, ends.tail.size()));
      input = OpenBuffer(ends.tail, name);
    } else {
      input = ShareDescriptors(std::move(location), std::move(input));
      ends = is_vortex || input->traits().remote ? ReadEnds(*input, context.memory())
                                                 : ReadShortTail(*input, entry, context.memory());
    }
    const uint64_t footprint = ends.tail.size() + (entry.fields.size() + 2) * kFieldFootprint;
    const bool verify = table.home().verify;
    if (!is_vortex) {
      auto container = lance::Container::Open(context, input, ends, verify);
      return {std::make_shared<LanceDataFile>(context, std::move(container)), footprint};
    }
    if (!vortex::LooksLikeVortex(ends)) throw CorruptError("the file is not a Vortex file");
    auto reader = std::make_shared<vortex::Reader>(context, input, ends, verify);
    return {std::make_shared<VortexDataFile>(context, std::move(reader)), footprint};
  };
  return WithErrorContext([&]() -> const std::string& { return name; }, open);
}

}  // namespace

std::shared_ptr<const DataFileReader> DataFileReader::Open(const Table& table,
                                                           const DataFileEntry& entry,
                                                           uint64_t row_count, Reuse reuse) {
  const Location location = table.LocateData(entry);
  const CacheKey key{Hash(AsBytes(location.uri())), Hash(AsBytes(entry.path))};
  const auto open = [&] { return OpenDataFile(table, entry, location); };
  auto reader = table.home().cache->Get(key, reuse, open)->reader;
  if (reader->row_count() != row_count) {
    throw CorruptError("{}: the file has {} rows, but its fragment has {}", reader->name(),
                       reader->row_count(), row_count);
  }
  return reader;
}

std::shared_ptr<const DataFileReader::OpenedColumn> DataFileReader::OpenColumn(
    const MappedField& mapped, Memory& memory) const {
  return columns_.Get(mapped.key, Reuse::kLater, [&] {
    return WithErrorContext(
        [&] { return Format("{}: column '{}'", name_, mapped.field.arrow.name); },
        [&] { return MakeColumn(mapped.field, memory); });
  });
}

}  // namespace wimble::table
