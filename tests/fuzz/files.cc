// Whole files of either format, and pco's chunks.

#include <algorithm>

#include "array/arrow_abi.h"
#include "array/arrow_c.h"
#include "codecs/pco/pco.h"
#include "file/file.h"
#include "fuzz/targets.h"
#include "lance/framing.h"
#include "vortex/framing.h"

namespace wimble::fuzz {
namespace {

// A few bytes may rightly stand for any number of rows.
constexpr uint64_t kMostRows = 2200;
constexpr size_t kMostColumns = 3;

// Passes for a remote file, so that reads are planned ahead.
class FarInput final : public InputFile {
 public:
  explicit FarInput(std::shared_ptr<InputFile> near) : near_(std::move(near)) {}

  const std::string& name() const override { return near_->name(); }
  uint64_t size() const override { return near_->size(); }
  AccessTraits traits() const override { return {.remote = true}; }
  void Read(uint64_t offset, std::span<uint8_t> into) const override { near_->Read(offset, into); }

 private:
  std::shared_ptr<InputFile> near_;
};

// Hashes from the offset that is stored at `start_at` to the end, into `hash_at`.
void StoreSealHash(std::string& file, size_t start_at, size_t hash_at) {
  const auto start = LoadAt<uint64_t>(&file[start_at]);
  if (start > start_at) return;
  StoreAt<uint64_t>(&file[hash_at], 0);
  StoreAt(&file[hash_at], Hash(AsBytes(file).subspan(start)));
}

std::string TestOf(const Field& column, uint64_t seed) {
  const Type& type = *column.type;
  const auto one_of = [&](std::initializer_list<const char*> tests) {
    return Format("`{}` {}", column.name, tests.begin()[seed % tests.size()]);
  };
  if (type.is_utf8()) return one_of({"= 'a'", "> 'k'", "LIKE '%a b%'", "LIKE 'a%'", "~ 'a.b'"});
  if (type.is_integer() || type.is_float() || type.is_decimal()) {
    return one_of({"> 5", "<= 100", "IN (0, 7, 99)", "% 2 = 0", "IS NULL"});
  }
  if (type.id == TypeId::kBool) return one_of({"", "IS NOT TRUE"});
  if (type.id == TypeId::kTimestamp) return one_of({"> timestamp '2001-01-01'"});
  return one_of({"IS NULL", "IS NOT NULL"});
}

void ExerciseColumn(const std::shared_ptr<const Source>& source, const Field& column,
                    uint64_t seed) {
  const uint64_t rows = source->row_count();
  const uint64_t count = std::min(rows, kMostRows);
  const RowRange range = seed % 2 == 0 ? RowRange{0, count} : RowRange{rows - count, rows};
  const std::vector<OutputColumn> columns{{column.name}};
  const auto check = [](const Scanner& scanner, const std::vector<Array>& batches) {
    for (const Array& batch : batches) RequireValid(batch, *scanner.schema().type);
  };
  Succeeds([&] {
    const Scanner scanner(SmallContext(), source, {.columns = columns});
    Succeeds([&] { check(scanner, scanner.ReadAll({.row_range = range})); });
    check(scanner, scanner.Take(std::array{rows - 1, rows / 2, uint64_t{0}, rows / 2 + 3 % rows}));
  });
  Succeeds([&] {
    const Scanner scanner(SmallContext(), source,
                          {.columns = columns, .filter = ParseSql(TestOf(column, seed / 2))});
    check(scanner, scanner.ReadAll({.row_range = range}));
  });
}

}  // namespace

std::string Resealed(std::string file) {
  if (constexpr size_t kTail = sizeof(lance::Seal) + sizeof(lance::Footer);
      file.size() >= kTail && file.ends_with(lance::kMagic)) {
    const size_t seal = file.size() - kTail;
    if (file.compare(seal + offsetof(lance::Seal, mark), 8, lance::kSealMark) == 0) {
      StoreSealHash(file, seal, seal + offsetof(lance::Seal, hash));
    }
  } else if (file.size() >= 16 && file.compare(4, 4, vortex::kWimbleMark) == 0) {
    const auto trailer = LoadAt<vortex::Trailer>(&file[file.size() - sizeof(vortex::Trailer)]);
    const size_t tail = sizeof(vortex::Seal) + trailer.postscript_size + sizeof trailer;
    if (tail > file.size()) return file;
    const size_t seal = file.size() - tail;
    StoreSealHash(file, seal + offsetof(vortex::Seal, metadata_offset),
                  seal + offsetof(vortex::Seal, hash));
  }
  return file;
}

void Exercise(const std::shared_ptr<const Source>& source, uint64_t seed) {
  ArrowSchema exported;
  ExportField(source->schema, &exported);
  exported.release(&exported);
  const std::vector<Field>& columns = source->schema.type->children;
  if (source->row_count() == 0) return;
  for (size_t i = 0; i < std::min(columns.size(), kMostColumns); ++i) {
    ExerciseColumn(source, columns[(seed / 64 + i) % columns.size()], seed);
  }
}

void FuzzFile(Bytes input) {
  Context& context = *SmallContext();
  const uint64_t seed = Hash(input);
  auto bytes = OpenBuffer(Buffer::Own(Resealed(std::string(AsText(input)))), "input");
  if (seed >> 62 == 0) bytes = std::make_shared<FarInput>(bytes);
  const uint64_t used = context.memory().used();
  const std::shared_ptr<const File> file = OpenFile(context, bytes, {.verify = false});
  Require(context.memory().used() <= used + 64 * input.size() + (1 << 20),
          "an open file holds memory out of proportion to its size");
  Succeeds([&] { file->ReadMetadata(context.memory()); });
  if (seed >> 61 == 7) Succeeds([&] { file->Inspect(context, {}); });
  Exercise(file->source(), seed);
}

// u8 type, u16 count, u8 size of the header, u16 size of the metadata; then those two and a page.
void FuzzPco(Bytes input) {
  Memory& memory = SmallContext()->memory();
  ByteReader in(input, "the input");
  const auto choice = in.Read<uint8_t>();
  const NumberType type{static_cast<NumberKind>(choice % 3),
                        static_cast<uint8_t>(2 << choice / 3 % 3)};
  const size_t count = in.Read<uint16_t>() % 4096;
  const auto header_size = in.Read<uint8_t>();
  const auto metadata_size = in.Read<uint16_t>();
  // Each part has an allocation of its exact size, so that ASan sees any read past it.
  const auto take = [&](size_t size) {
    const Bytes part = in.Take(size);
    return std::vector(part.begin(), part.end());
  };
  const auto header = take(header_size);
  const pco::ChunkDecoder decoder(header, take(metadata_size), type, memory);
  std::vector<uint8_t> numbers(count * type.width);
  decoder.DecodePage(take(in.remaining()), count, numbers.data(), memory);
  if (count == 0 || Hash(input) % 16 != 0) return;

  const pco::EncodedChunk chunk = pco::EncodeChunk(type, numbers.data(), count, count, memory);
  std::vector<uint8_t> again(numbers.size());
  Require(Succeeds([&] {
            pco::ChunkDecoder(pco::Header(), chunk.metadata.bytes(), type, memory)
                .DecodePage(chunk.pages[0].bytes(), count, again.data(), memory);
          }) &&
              again == numbers,
          "pco does not give back what it was given");
}

}  // namespace wimble::fuzz
