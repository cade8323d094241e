#include "lance/read/levels.h"

#include <array>
#include <limits>

#include "array/nested_builders.h"
#include "kernels/masks.h"

namespace wimble::lance {
namespace {

// Which entries have at least this repetition, and at most this definition.
Bitmap FindEntries(const Levels& levels, uint16_t repetition, uint16_t definition) {
  Memory& memory = levels.definition.memory();
  Bitmap found(memory);
  TestLevels(levels.definition.data(), levels.size(), 0, definition, found);
  if (repetition == 0) return found;
  Bitmap opening(memory);
  TestLevels(levels.repetition.data(), levels.size(), repetition, kAnyLevel, opening);
  found.And(opening);
  return found;
}

Vec<uint32_t> Positions(const Bitmap& entries) {
  if (entries.size() > std::numeric_limits<uint32_t>::max()) {
    throw CapacityError("{} list elements are too many to read at once", entries.size());
  }
  return entries.ToIndices();
}

// How many of `children` come before each of `starts`, and then how many there are.
Vec<uint64_t> Rank(const Bitmap& children, const Bitmap& starts) {
  Vec<uint64_t> offsets(children.memory(), starts.Count() + 1);
  Kernels<MaskKernels>().rank(starts.words().data(), children.words().data(), starts.words().size(),
                              offsets.data());
  offsets.back() = children.Count();
  return offsets;
}

// Of the entries with at least this repetition, keeps the first of every `step`.
void KeepEvery(uint64_t step, uint16_t repetition, Levels& levels) {
  const Vec<uint32_t> entries = Positions(FindEntries(levels, repetition, kAnyLevel));
  if (entries.size() % step != 0) throw CorruptError("a fixed-size list is cut short");
  for (Vec<uint16_t>* codes : {&levels.repetition, &levels.definition}) {
    for (size_t i = 0; i < entries.size() / step; ++i) (*codes)[i] = (*codes)[entries[i * step]];
    codes->Resize(entries.size() / step);
  }
}

}  // namespace

void Levels::AppendSame(uint16_t code, uint64_t count) {
  std::fill_n(repetition.Extend(count), count, 0);
  std::fill_n(definition.Extend(count), count, code);
}

Layers::Layers(std::span<const uint64_t> kinds, const Nesting& nesting) {
  if (kinds.size() != nesting.size()) throw CorruptError("a page is not nested as its field is");
  uint16_t lists = 0;
  layers_.reserve(kinds.size());
  for (size_t i = 0; i < kinds.size(); ++i) {
    const uint64_t kind = kinds[i];
    if (kind < kValidItem || kind > kNullOrEmptyList ||
        nesting[i] != (kind != kValidItem && kind != kNullableItem)) {
      throw CorruptError("a page is not nested as its field is");
    }
    if (nesting[i]) {
      ++lists;
      for (Layer& inner : layers_) inner.reach = std::min(inner.reach, max_definition_);
    }
    Layer& layer = layers_.emplace_back(Layer{lists, kAnyLevel, max_definition_, 0});
    if (kind == kNullableItem || kind == kNullableList || kind == kNullOrEmptyList) {
      ++max_definition_;
    }
    if (kind == kEmptyableList || kind == kNullOrEmptyList) layer.empty_code = ++max_definition_;
  }
}

Layers Layers::Flat(bool nullable) {
  return {std::array<uint64_t, 1>{nullable ? kNullableItem : kValidItem}, Nesting{false}};
}

bool Layers::MayBeNull(size_t layer) const {
  const Layer& own = layers_[layer];
  return std::min(own.reach, max_definition_) - own.inner_codes > (own.empty_code != 0 ? 1 : 0);
}

Bitmap Layers::ValidityOf(size_t layer, const Levels& levels) const {
  const Layer& own = layers_[layer];
  Memory& memory = levels.definition.memory();
  Bitmap present = FindEntries(levels, 0, own.inner_codes);
  if (own.empty_code != 0) {
    Bitmap empty(memory);
    TestLevels(levels.definition.data(), levels.size(), own.empty_code, own.empty_code, empty);
    present.Or(empty);
  }
  if (!has_lists()) return present;
  Bitmap valid(memory);
  valid.AppendPicked(present.data(), Positions(FindEntries(levels, own.lists, own.reach)));
  return valid;
}

void Layers::AppendParents(size_t layer, Levels& levels, Builder& out) const {
  const Layer& own = layers_[layer];
  const Layer& inner = layers_[layer - 1];
  const Shape shape = out.type()->shape();
  if (shape == Shape::kFixedList) KeepEvery(out.type()->size, own.lists, levels);
  const Bitmap items = FindEntries(levels, own.lists, own.reach);
  if (shape == Shape::kFixedList) {
    out.As<FixedListBuilder>().AddRows(items.Count());
  } else if (shape == Shape::kStruct) {
    out.As<StructBuilder>().AddRows(items.Count());
  } else {
    const Vec<uint64_t> offsets = Rank(FindEntries(levels, inner.lists, inner.reach), items);
    if (offsets[0] != 0) throw CorruptError("levels give elements to no list");
    out.As<ListBuilder>().AppendLists(std::span<const uint64_t>(offsets));
  }
  if (MayBeNull(layer)) out.ApplyValidity(ValidityOf(layer, levels));
}

Codec ParseLevelCodec(Bytes message) {
  Codec codec = ParseIntegerCodec(message);
  if (codec.bits != 16) throw CorruptError("levels cannot have {} bits", codec.bits);
  return codec;
}

void TestLevels(const uint16_t* levels, size_t count, uint16_t min, uint16_t max, Bitmap& out) {
  constexpr size_t kStep = 4096;
  std::array<uint64_t, kStep / 64 + 1> bits{};
  out.Reserve(out.size() + count);
  for (size_t done = 0; done < count; done += kStep) {
    const size_t size = std::min(kStep, count - done);
    Kernels<MaskKernels>().in_range(sizeof *levels, levels + done, size, min, max - min,
                                    bits.data());
    out.Append(bits.data(), 0, size);
  }
}

}  // namespace wimble::lance
