#include "table/commit/key_filter.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>

#include "array/row_bytes.h"
#include "base/protobuf.h"
#include "query/key_table.h"

namespace wimble::table {
namespace {

enum KeyFilterField : uint16_t {
  kKeyFieldIds = 1,
  kBloom = 3,
  kHoldsEveryKey = 1000,  // Wimble's own.
};
enum BloomField : uint8_t { kBloomBits = 1, kBloomBitCount, kBloomCapacity, kBloomErrorRate };

constexpr uint64_t kUsualCapacity = 8192;
constexpr uint64_t kOwnCapacity = 8191;
constexpr double kErrorRate = 0.00057;

// A key sets one bit in each word of one block.
constexpr size_t kBlockCount = 1024;
constexpr std::array<uint32_t, 8> kSalts{0x47B6137B, 0x44974D91, 0x8824AD5B, 0xA2B7289D,
                                         0x705495C7, 0x2DF1424B, 0x9EFC4947, 0x5C6BFB31};
constexpr size_t kBloomWords = kBlockCount * kSalts.size();

bool HasUsualBytes(const Array& column) {
  return column.type->is_text() || (column.type->is_integer() && column.type->width() >= 4);
}

void AppendUsualBytes(const Array& column, uint64_t row, Vec<uint8_t>& out) {
  const std::string_view bytes = column.BytesAt(row);
  if (column.type->is_text()) return out.Append(AsBytes(bytes));
  StoreAt(out.Extend(sizeof(uint64_t)),
          static_cast<uint64_t>(LoadInteger(*column.type->number(), bytes.data())));
}

// A filter of the one size that is known, or one without bits.
struct ParsedKeyFilter {
  explicit ParsedKeyFilter(Bytes bytes) : filter(bytes), bloom(filter.Blob(kBloom)) {
    if (bloom.Blob(kBloomBits).size() == kBloomWords * sizeof(uint32_t)) {
      bits = bloom.Blob(kBloomBits);
    }
  }

  bool is_blank() const {
    return std::ranges::all_of(bits, [](uint8_t byte) { return byte == 0; });
  }
  // Another writer's is also blank when it could not hash its keys.
  bool has_no_keys() const { return filter.Has(kHoldsEveryKey) && !bits.empty() && is_blank(); }

  uint32_t Word(size_t index) const { return LoadAt<uint32_t>(&bits[index * sizeof(uint32_t)]); }

  Message filter;
  Message bloom;
  Bytes bits;
};

}  // namespace

KeyFilter::KeyFilter(std::vector<int32_t> field_ids, Memory& memory)
    : field_ids_(std::move(field_ids)), words_(memory, kBloomWords, 0) {}

void KeyFilter::Add(std::span<const Array> keys) {
  if (keys[0].length == 0) return;
  has_own_hashes_ = !std::ranges::all_of(keys, HasUsualBytes);
  std::vector<Array> columns;
  for (const Array& key : keys) columns.push_back(WithCanonicalFloats(key, words_.memory()));

  Vec<uint8_t> bytes(words_.memory());
  for (uint64_t row = 0; row < keys[0].length; ++row) {
    if (!std::ranges::all_of(keys, [&](const Array& key) { return key.IsValid(row); })) continue;
    bytes.Resize(0);
    for (const Array& column : columns) {
      (has_own_hashes_ ? AppendRowBytes : AppendUsualBytes)(column, row, bytes);
      if (columns.size() > 1) bytes.Push(0);
    }
    Insert(bytes);
  }
}

void KeyFilter::Insert(Bytes key) {
  const uint64_t hash = XXH64(key.data(), key.size(), 0);
  uint32_t* word = &words_[((hash >> 32) * kBlockCount >> 32) * kSalts.size()];
  for (const uint32_t salt : kSalts) *word++ |= 1U << (static_cast<uint32_t>(hash) * salt >> 27);
}

std::string KeyFilter::Serialize() const {
  const std::string_view bits(reinterpret_cast<const char*>(words_.data()),
                              kBloomWords * sizeof(uint32_t));
  MessageWriter bloom;
  bloom.Blob(kBloomBits, bits)
      .Number(kBloomBitCount, 8 * bits.size())
      .Number(kBloomCapacity, has_own_hashes_ ? kOwnCapacity : kUsualCapacity)
      .Fixed64(kBloomErrorRate, std::bit_cast<uint64_t>(kErrorRate));
  return MessageWriter()
      .Packed(kKeyFieldIds, std::vector<uint64_t>(field_ids_.begin(), field_ids_.end()))
      .Blob(kBloom, bloom.Finish())
      .Number(kHoldsEveryKey, 1)
      .Finish();
}

bool MayShareKeys(Bytes ours, Bytes theirs) {
  const ParsedKeyFilter a(ours);
  const ParsedKeyFilter b(theirs);
  if (a.has_no_keys() || b.has_no_keys()) return false;
  if (a.is_blank() || b.is_blank() ||
      a.filter.Numbers(kKeyFieldIds) != b.filter.Numbers(kKeyFieldIds) ||
      a.bloom.Number(kBloomCapacity) != b.bloom.Number(kBloomCapacity) ||
      a.bloom.Number(kBloomErrorRate) != b.bloom.Number(kBloomErrorRate)) {
    return true;
  }
  for (size_t first = 0; first < kBloomWords; first += kSalts.size()) {
    bool shared = true;
    for (size_t i = first; i < first + kSalts.size(); ++i) shared &= (a.Word(i) & b.Word(i)) != 0;
    if (shared) return true;
  }
  return false;
}

}  // namespace wimble::table
