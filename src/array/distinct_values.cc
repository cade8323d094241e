#include "array/distinct_values.h"

#include "array/flat_builders.h"
#include "array/row_bytes.h"
#include "array/text_builder.h"
#include "kernels/hash.h"

namespace wimble {
namespace {

constexpr size_t kFirstSlotCount = 64;
constexpr uint64_t kMostValues = std::numeric_limits<int32_t>::max();
// The top byte of a short string's key is its size. That of a hash is all ones.
constexpr uint64_t kHashMark = uint64_t{0xFF} << 56;

// For under 8 bytes. Overlapping loads read each byte, and none beyond.
uint64_t ShortKey(Bytes bytes) {
  const uint64_t size = bytes.size();
  if (size == 0) return 0;
  if (size < 4) return size << 56 | bytes[0] | bytes[size / 2] << 8 | bytes[size - 1] << 16;
  const uint64_t tail = LoadAt<uint32_t>(&bytes[size - 4]);
  return size << 56 | LoadAt<uint32_t>(bytes.data()) | tail << (8 * (size - 4));
}

}  // namespace

DistinctValues::DistinctValues(TypePtr type, Memory& memory)
    : type_(std::move(type)),
      slots_(memory, kFirstSlotCount, Slot{}),
      bytes_(memory, 0),
      ends_(memory, 1, 0) {}

std::string_view DistinctValues::BytesOf(uint32_t number) const {
  return AsText({bytes_.data() + ends_[number], bytes_.data() + ends_[number + 1]});
}

size_t DistinctValues::HomeOf(uint64_t key) const {
  return (key ^ key >> 32) * 0x9E3779B97F4A7C15 >> (64 - std::countr_zero(slots_.size()));
}

template <bool kHashed>
inline uint32_t DistinctValues::Number(uint64_t key, std::string_view bytes) {
  for (size_t at = HomeOf(key);; at = (at + 1) & (slots_.size() - 1)) {
    Slot& slot = slots_[at];
    if (slot.number == kVacant) return Insert(slot, key, bytes);
    if (slot.key == key && (!kHashed || BytesOf(slot.number) == bytes)) return slot.number;
  }
}

inline uint32_t DistinctValues::NumberBytes(std::string_view bytes) {
  if (bytes.size() < sizeof(uint64_t)) return Number<false>(ShortKey(AsBytes(bytes)), bytes);
  const uint64_t hash = Kernels<HashKernels>().xxh3(bytes.data(), bytes.size(), 0);
  return Number<true>(hash | kHashMark, bytes);
}

uint32_t DistinctValues::Insert(Slot& slot, uint64_t key, std::string_view bytes) {
  const auto number = static_cast<uint32_t>(size());
  if (number == kMostValues) throw CapacityError("too many distinct values for one dictionary");
  bytes_.Append(AsBytes(bytes));
  ends_.Push(bytes_.size());
  slot = {key, number};
  if (2 * size() <= slots_.size()) return number;

  const Vec<Slot> old = std::exchange(slots_, {slots_.memory(), 2 * slots_.size(), Slot{}});
  for (const Slot& moved : old) {
    if (moved.number == kVacant) continue;
    size_t at = HomeOf(moved.key);
    while (slots_[at].number != kVacant) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = moved;
  }
  return number;
}

Vec<uint32_t> DistinctValues::Add(const Array& values) {
  Vec<uint32_t> numbers(slots_.memory(), values.length);
  const auto for_each_row = [&, out = numbers.data()](const auto& number_of) {
    for (uint64_t row = 0; row < values.length; ++row) {
      out[row] = values.IsValid(row) ? number_of(row) : 0;
    }
  };
  const size_t width = type_->width();
  const bool is_fixed = type_->shape() == Shape::kFixed;
  if (is_fixed && width <= sizeof(uint64_t) && std::has_single_bit(width)) {
    VisitUnsigned(width, [&]<class T>(T) {
      for_each_row([&, first = values.values.As<char>()](uint64_t row) {
        const char* value = first + row * sizeof(T);
        return Number<false>(LoadAt<T>(value), {value, sizeof(T)});
      });
    });
  } else if (is_fixed || type_->is_text()) {
    VisitBytes(values, [&](const auto& at) {
      for_each_row([&](uint64_t row) { return NumberBytes(at(row)); });
    });
  } else {
    Vec<uint8_t> bytes(slots_.memory());
    for_each_row([&](uint64_t row) {
      bytes.Resize(0);
      AppendRowBytes(values, row, bytes);
      return NumberBytes(AsText(bytes));
    });
  }
  return numbers;
}

Array DistinctValues::ToArray() const {
  const auto builder = MakeBuilder(type_, slots_.memory());
  builder->Reserve(size());
  if (type_->shape() == Shape::kFixed) {
    CopyBytes(builder->As<FixedBuilder>().Extend(size()), bytes_.data(), bytes_.size());
  } else if (type_->is_text()) {
    for (uint32_t i = 0; i < size(); ++i) builder->As<TextBuilder>().AppendString(BytesOf(i));
  } else {
    ByteReader reader(bytes_, "a dictionary");
    for (uint32_t i = 0; i < size(); ++i) ReadRowBytes(reader, false, *builder);
  }
  return builder->Finish();
}

}  // namespace wimble
