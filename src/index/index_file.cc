#include "index/index_file.h"

#include "array/convert.h"
#include "base/parse_number.h"

namespace wimble::index {
namespace {

constexpr std::string_view kNoteKey = "wimble:index_note";

std::optional<std::string> ValueOf(const Metadata& metadata, std::string_view key) {
  const auto entry = std::ranges::find(metadata, key, &Metadata::value_type::first);
  return entry == metadata.end() ? std::nullopt : std::optional(entry->second);
}

}  // namespace

IndexFile::IndexFile(const Folder& folder, std::string_view name)
    : name_(name),
      file_(std::dynamic_pointer_cast<const LanceFile>(
          OpenFile(folder.context, folder.open(name), {.verify = folder.verify}))) {
  if (!file_) throw CorruptError("{} is not a Lance file", name_);
}

bool IndexFile::HasColumn(std::string_view name) const {
  return file_->source()->schema.type->FindChild(name).has_value();
}

Array IndexFile::Read(std::string_view column, const TypePtr& type, const Rows& rows,
                      Memory& memory) const {
  const auto read = [&] {
    const Source& source = *file_->source();
    const std::optional<size_t> position = source.schema.type->FindChild(column);
    if (!position) throw CorruptError("it is missing");
    const TypePtr stored = PlainType(source.schema.type->children[*position].type);
    if (!CanConvert(*stored, *type)) {
      throw CorruptError("it is of {}, not {}", ToString(*stored), ToString(*type));
    }
    const auto builder = MakeBuilder(type, memory);
    if (rows.empty()) return builder->Finish();
    if (rows.bounds().end > row_count()) throw CorruptError("it has too few rows");

    const Fragment& fragment = *source.fragments[0];
    const auto opened = fragment.OpenColumn(*position);
    ReadSet reads(memory, Reuse::kLater);
    for (bool more = fragment.traits().remote; more; more = reads.Fetch())
      opened->Plan(rows, reads);
    builder->Reserve(rows.size());
    opened->Open(reads)->Read(rows, *builder);
    return builder->Finish();
  };
  return WithErrorContext([&] { return Format("{}: column '{}'", name_, column); }, read);
}

Vec<uint64_t> IndexFile::ReadCounts(std::string_view column, TypeId type, Memory& memory) const {
  const Array stored = Read(column, MakeType(type), memory);
  if (stored.CountNulls() != 0) throw CorruptError("{}: column '{}' has a null", name_, column);
  Vec<uint64_t> counts(memory, stored.length);
  VisitUnsigned(stored.type->width(), [&]<class T>(T) {
    std::copy_n(stored.values.As<T>(), stored.length, counts.data());
  });
  return counts;
}

std::optional<std::string> IndexFile::Text(std::string_view key) const {
  return ValueOf(file_->container().schema().metadata, key);
}

std::optional<uint64_t> IndexFile::Number(std::string_view key) const {
  const std::optional<std::string> text = Text(key);
  if (!text) return std::nullopt;
  if (const auto number = ParseWholeText<uint64_t>(*text)) return number;
  throw CorruptError("{}: its {} is not a number", name_, key);
}

std::optional<Postings> IndexFile::RowsUnder(std::string_view key, Memory& memory) const {
  const std::optional<uint64_t> buffer = Number(key);
  if (!buffer) return std::nullopt;
  if (*buffer >= file_->container().global_buffers().size()) {
    throw CorruptError("{}: its {} names no buffer", name_, key);
  }
  return Postings::Parse(file_->container().ReadGlobalBuffer(*buffer, memory).bytes());
}

std::optional<std::string> IndexFile::Note(Memory& memory) const {
  return ValueOf(file_->ReadMetadata(memory), kNoteKey);
}

IndexFileWriter::IndexFileWriter(const BuildOptions& options, std::string_view name,
                                 std::vector<Field> columns)
    : memory_(options.context->memory()),
      written_{std::string(name)},
      schema_(MakeSchema(std::move(columns))),
      output_(options.create(name)),
      writer_(*options.context, schema_, *output_,
              {.version = options.version,
               .metadata = {{std::string(kNoteKey), options.note}},
               .progress = [this](uint64_t, uint64_t bytes) { written_.size_bytes = bytes; }},
              *options.stop) {}

void IndexFileWriter::Add(const std::vector<Array>& columns) {
  const uint64_t length = columns[0].length;
  Array batch{.type = schema_.type, .length = length};
  try {
    for (size_t i = 0; i < columns.size(); ++i) {
      batch.children.push_back(Convert(columns[i], schema_.type->children[i].type, memory_));
    }
  } catch (const CapacityError&) {  // More values than a dictionary's indices can number.
    if (length < 2) throw;
    for (const RowRange half : {RowRange{0, length / 2}, RowRange{length / 2, length}}) {
      std::vector<Array> part = columns;
      for (Array& column : part) column = Slice(column, half.begin, half.size(), memory_);
      Add(part);
    }
    return;
  }
  writer_.Add(std::move(batch));
}

void IndexFileWriter::Set(std::string key, std::string value) {
  writer_.SetSchemaMetadata(std::move(key), std::move(value));
}

void IndexFileWriter::SetRows(std::string key, const Postings& rows) {
  Set(std::move(key), std::to_string(writer_.AddGlobalBuffer(AsBytes(rows.Serialize()))));
}

WrittenFile IndexFileWriter::Finish() {
  writer_.Finish();
  output_->Commit();
  return written_;
}

}  // namespace wimble::index
