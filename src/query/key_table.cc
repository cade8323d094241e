#include "query/key_table.h"

#include <array>
#include <bit>

#include "array/row_bytes.h"
#include "kernels/hash.h"

namespace wimble {
namespace {

// One to one, and its top bits depend on all the others.
uint64_t Scramble(uint64_t word) { return (word ^ word >> 32) * 0x9E3779B97F4A7C15; }

// Which bits of its word of the sieve a hash sets. Scramble mixes these well enough, and no table
// has so many slots that they decide the word too.
uint64_t SieveBits(uint64_t hash) {
  return uint64_t{1} << (hash >> 22 & 63) | uint64_t{1} << (hash >> 28 & 63);
}

bool IsOneWord(const Type& type) {
  return type.shape() == Shape::kFixed && type.width() <= sizeof(uint64_t) &&
         std::has_single_bit(type.width());
}

bool HasOwnBytes(const Type& type) { return type.shape() == Shape::kFixed || type.is_text(); }

template <class Bits>
Buffer CanonicalBits(const Array& floats, Memory& memory) {
  constexpr unsigned kFractionBits = sizeof(Bits) == 2 ? 10 : sizeof(Bits) == 4 ? 23 : 52;
  constexpr Bits kMagnitude = std::numeric_limits<Bits>::max() >> 1;
  constexpr Bits kInfinity = kMagnitude >> kFractionBits << kFractionBits;
  Vec<Bits> canonical(memory, floats.length);
  std::ranges::transform(std::span(floats.values.As<Bits>(), floats.length), canonical.data(),
                         [](Bits bits) -> Bits {
                           const Bits magnitude = bits & kMagnitude;
                           return magnitude == 0 ? 0 : magnitude > kInfinity ? kMagnitude : bits;
                         });
  return canonical.Finish();
}

}  // namespace

Array WithCanonicalFloats(Array array, Memory& memory) {
  if (array.type->is_float()) {
    array.values = array.type->width() == 2   ? CanonicalBits<uint16_t>(array, memory)
                   : array.type->width() == 4 ? CanonicalBits<uint32_t>(array, memory)
                                              : CanonicalBits<uint64_t>(array, memory);
  }
  for (Array& child : array.children) child = WithCanonicalFloats(std::move(child), memory);
  return array;
}

// The keys of one call, and its scratch space.
class KeyTable::Keys {
 public:
  Keys(std::span<const Array> columns, Memory& memory) : ours_(memory), theirs_(memory) {
    for (const Array& column : columns) {
      columns_.push_back(WithCanonicalFloats(column, memory));
      may_be_null_ |= !column.validity.empty() || column.type->id == TypeId::kNull;
    }
    hash_is_key_ = columns.size() == 1 && IsOneWord(*columns[0].type);
  }

  const std::vector<Array>& columns() const { return columns_; }
  // Whether the key is one column that fits a word, so that its hash is that word, scrambled.
  bool hash_is_key() const { return hash_is_key_; }

  bool IsNull(uint32_t row) const {
    return may_be_null_ &&
           !std::ranges::all_of(columns_, [&](const Array& column) { return column.IsValid(row); });
  }

  void Hash(RowRange rows, uint64_t* hashes) const {
    std::fill_n(hashes, rows.size(), 0);
    for (const Array& column : columns_) {
      const auto mix = [&](const auto& word_at) {
        for (uint64_t i = 0; i < rows.size(); ++i) {
          hashes[i] = Scramble(hashes[i] + word_at(rows.begin + i));
        }
      };
      const auto xxh3 = Kernels<HashKernels>().xxh3;
      if (IsOneWord(*column.type)) {
        VisitUnsigned(column.type->width(), [&]<class T>(T) {
          mix([values = column.values.As<char>()](uint64_t row) {
            return LoadAt<T>(values + row * sizeof(T));
          });
        });
      } else if (HasOwnBytes(*column.type)) {
        VisitBytes(column, [&](const auto& at) {
          mix([&](uint64_t row) { return xxh3(at(row).data(), at(row).size(), 0); });
        });
      } else {
        mix([&](uint64_t row) {
          const std::string_view bytes = BytesOf(column, row, ours_);
          return xxh3(bytes.data(), bytes.size(), 0);
        });
      }
    }
  }

  // For rows whose hashes are equal.
  bool Equals(uint32_t row, std::span<const Array> others, uint32_t other_row) const {
    if (hash_is_key_) return true;
    for (size_t i = 0; i < others.size(); ++i) {
      if (BytesOf(columns_[i], row, ours_) != BytesOf(others[i], other_row, theirs_)) return false;
    }
    return true;
  }

 private:
  static std::string_view BytesOf(const Array& column, uint64_t row, Vec<uint8_t>& scratch) {
    if (HasOwnBytes(*column.type)) return column.BytesAt(row);
    scratch.Resize(0);
    AppendRowBytes(column, row, scratch);
    return AsText(scratch);
  }

  std::vector<Array> columns_;
  bool may_be_null_ = false;
  bool hash_is_key_;
  mutable Vec<uint8_t> ours_;
  mutable Vec<uint8_t> theirs_;
};

// The slot that holds the key, or else the vacant one where it belongs.
inline size_t KeyTable::SlotOf(uint64_t hash, const Keys& keys, uint32_t row) const {
  for (size_t slot = hash >> slot_shift_;; slot = (slot + 1) & (slots_.size() - 1)) {
    const uint32_t held = slots_[slot];
    if (held == kNoRow || (hashes_[held] == hash && keys.Equals(row, columns_, held))) return slot;
  }
}

KeyTable::KeyTable(std::vector<Array> keys, Memory& memory, const StopToken& stop)
    : memory_(memory), hashes_(memory), next_(memory), slots_(memory), sieve_(memory) {
  const uint64_t count = keys.front().length;
  if (count >= kNoRow) throw LimitError("{} keys are too many for one join", count);
  const Keys held(std::exchange(keys, {}), memory);
  columns_ = held.columns();
  hashes_.Resize(count);
  constexpr uint64_t kRowsBetweenPolls = uint64_t{1} << 16;
  for (uint64_t first = 0; first < count; first += kRowsBetweenPolls) {
    stop.Poll();
    held.Hash({first, std::min(count, first + kRowsBetweenPolls)}, hashes_.data() + first);
  }

  constexpr uint64_t kFewestSlots = 1024;
  const uint64_t slot_count = std::bit_ceil(std::max(2 * count, kFewestSlots));
  slot_shift_ = 64 - std::countr_zero(slot_count);
  next_ = {memory, count, kNoRow};
  slots_ = {memory, slot_count, kNoRow};
  sieve_ = {memory, slot_count / 8, 0};
  // Backwards, so that each chain of rows rises.
  for (auto row = static_cast<uint32_t>(count); row-- > 0;) {
    if (row % kRowsBetweenPolls == 0) stop.Poll();
    if (held.IsNull(row)) continue;
    sieve_[(hashes_[row] >> slot_shift_) / 8] |= SieveBits(hashes_[row]);
    next_[row] = std::exchange(slots_[SlotOf(hashes_[row], held, row)], row);
    if (next_[row] != kNoRow) first_repeat_ = row;
  }
}

template <class Found>
void KeyTable::Probe(std::span<const Array> keys, const Found& found) const {
  constexpr uint64_t kStep = 1024;
  std::array<uint64_t, kStep> hashes;
  std::array<uint32_t, kStep> candidates;
  const Keys probed(keys, memory_);
  const uint64_t* sieve = sieve_.data();
  const unsigned word_shift = slot_shift_ + 3;
  for (uint64_t first = 0; first < keys[0].length; first += kStep) {
    const uint64_t size = std::min(kStep, keys[0].length - first);
    const auto sift = [&](const auto& hash_at) {
      size_t count = 0;
      for (uint32_t i = 0; i < size; ++i) {
        const uint64_t hash = hash_at(i);
        candidates[count] = i;
        count += (SieveBits(hash) & ~sieve[hash >> word_shift]) == 0 ? 1 : 0;
      }
      for (const uint32_t i : std::span(candidates).first(count)) {
        const auto row = static_cast<uint32_t>(first + i);
        if (probed.IsNull(row)) continue;
        const uint32_t held = slots_[SlotOf(hash_at(i), probed, row)];
        if (held != kNoRow) found(row, held);
      }
    };
    if (probed.hash_is_key()) {
      const Array& column = probed.columns()[0];
      VisitUnsigned(column.type->width(), [&]<class T>(T) {
        sift([values = column.values.As<char>() + first * sizeof(T)](uint32_t i) {
          return Scramble(LoadAt<T>(values + i * sizeof(T)));
        });
      });
    } else {
      probed.Hash({first, first + size}, hashes.data());
      sift([&](uint32_t i) { return hashes[i]; });
    }
  }
}

KeyTable::Pairs KeyTable::Match(std::span<const Array> keys) const {
  Pairs pairs{Vec<uint32_t>(memory_), Vec<uint32_t>(memory_)};
  Probe(keys, [&](uint32_t row, uint32_t held) {
    for (; held != kNoRow; held = next_[held]) {
      pairs.probed.Push(row);
      pairs.held.Push(held);
    }
  });
  return pairs;
}

Vec<uint32_t> KeyTable::Find(std::span<const Array> keys) const {
  Vec<uint32_t> rows(memory_, keys[0].length, kNoRow);
  Probe(keys, [&](uint32_t row, uint32_t held) { rows[row] = held; });
  return rows;
}

}  // namespace wimble
