#include "vortex/compress/compressor.h"

#include <algorithm>

#include "vortex/compress/scheme.h"

namespace wimble::vortex {
namespace {

// Those that store every value come first, since the others build their guesses on theirs.
constexpr std::array kSchemes{
    &kConstant, &kSequence, &kDecimalParts, &kDateTimeParts, &kBitPacking, &kFrameOfReference,
    &kZigZag,   &kAlp,      &kAlpRd,        &kOnPair,        &kFsst,       &kDictionary,
    &kPieces,   &kDelta,    &kSparse,       &kRunEnd,        &kRunLength,  &kPco,
    &kZstd,
};

constexpr unsigned kMaxLevels = 3;

uint32_t BitOf(const Scheme& scheme) {
  return 1U << (std::find(kSchemes.begin(), kSchemes.end(), &scheme) - kSchemes.begin());
}

bool IsTemporal(const Type& type) {
  return type.id >= TypeId::kDate32 && type.id <= TypeId::kDuration;
}

unsigned KindOf(const Type& type) {
  if (type.id == TypeId::kBool) return Scheme::kBools;
  if (type.id == TypeId::kTimestamp) return Scheme::kTimestamps;
  if (IsTemporal(type)) return 0;  // Only its storage is compressed.
  if (type.is_decimal()) return Scheme::kDecimals;
  if (type.is_text()) return Scheme::kText;
  return type.is_float() ? Scheme::kFloats : Scheme::kIntegers;
}

Array OffsetsOf(const Array& array) {
  return {.type = MakeType(TypeId::kUInt32), .length = array.length + 1, .values = array.values};
}

// What EncodePlain would take, or for text, at least.
double PlainSize(const Values& values) {
  const Array& array = values.array();
  if (values.type().is_text()) return array.data[0].size() + 2 * kNodeSize;
  return array.values.size() + kNodeSize;
}

struct Candidate {
  const Scheme* scheme;  // Null for plain values.
  Cascade below;
  std::optional<Proposal> proposal;

  double handicap() const { return scheme != nullptr ? scheme->handicap : 1; }
  double cost() const { return proposal->size * handicap(); }
};

}  // namespace

Encoded EncodePlain(const Array& array, const Cascade& cascade) {
  const Type& type = *array.type;
  if (IsTemporal(type)) {
    return wire::Extension(
        cascade.Compress(ResizeIntegers(array, *type.number(), cascade.memory())));
  }
  wire::ValidityChild validity = cascade.CompressValidity(array);
  if (type.id == TypeId::kBool) return wire::Bool(array.values, array.length, std::move(validity));
  if (type.is_text()) {
    return wire::VarBin(array.data[0], cascade.CompressIndices(OffsetsOf(array)),
                        std::move(validity));
  }
  if (type.is_decimal()) return wire::Decimal(type.width(), array.values, std::move(validity));
  return wire::Primitive(*type.number(), array.values, std::move(validity));
}

Cascade::Cascade(const Compressor& compressor)
    : compressor_(&compressor), barred_(compressor.absent_), levels_left_(kMaxLevels) {}

const Permissions& Cascade::permissions() const { return compressor_->permissions_; }
Memory& Cascade::memory() const { return compressor_->memory_; }
bool Cascade::compact() const { return compressor_->compact_; }

Cascade Cascade::Without(const Scheme& scheme) const {
  Cascade cascade = *this;
  cascade.barred_ |= BitOf(scheme);
  return cascade;
}

Cascade Cascade::Shallow() const {
  Cascade cascade = *this;
  cascade.levels_left_ = 0;
  return cascade;
}

Cascade Cascade::Below(const Scheme& scheme) const {
  Cascade below = scheme.nests ? Without(scheme) : *this;
  if (scheme.nests) --below.levels_left_;
  return below;
}

bool Cascade::Admits(const Scheme& scheme, unsigned kind) const {
  return (scheme.kinds & kind) != 0 && (barred_ & BitOf(scheme)) == 0 &&
         (!scheme.nests || levels_left_ > 0);
}

Encoded Cascade::Compress(Array array) const {
  if (array.length == 0) return EncodePlain(array, *this);
  Values values(std::move(array), memory());
  if (values.null_count() == values.count() && !IsTemporal(values.type())) {
    return wire::Constant(values.array(), 0, values.count());
  }
  return Choose(values);
}

Encoded Cascade::Choose(Values& values) const {
  const unsigned kind = KindOf(values.type());
  double rival_size = PlainSize(values);
  std::vector<Candidate> candidates;
  candidates.reserve(kSchemes.size() + 1);  // A proposal may refer to its cascade.
  // A plain date or time has compressed storage, which may be of any size.
  candidates.push_back({nullptr, *this,
                        Proposal{IsTemporal(values.type()) ? 0 : rival_size,
                                 [&](double) { return EncodePlain(values.array(), *this); }}});
  for (const Scheme* scheme : kSchemes) {
    if (!Admits(*scheme, kind)) continue;
    Candidate& candidate = candidates.emplace_back(Candidate{scheme, Below(*scheme)});
    candidate.proposal = scheme->propose(values, candidate.below, rival_size);
    if (!candidate.proposal) continue;
    if (candidate.proposal->size == 0) return *candidate.proposal->encode(kUnpromising);
    rival_size = std::min(rival_size, candidate.proposal->size);
  }

  std::optional<Encoded> best;
  double best_cost = kUnpromising;
  while (true) {
    Candidate* next = nullptr;
    for (Candidate& candidate : candidates) {
      if (candidate.proposal && candidate.cost() < (next != nullptr ? next->cost() : best_cost)) {
        next = &candidate;
      }
    }
    if (next == nullptr) return std::move(*best);
    std::optional<Encoded> encoded = next->proposal->encode(best_cost / next->handicap());
    next->proposal.reset();
    const double cost = encoded ? encoded->size_bytes() * next->handicap() : kUnpromising;
    if (cost >= best_cost) continue;
    best = std::move(encoded);
    best_cost = cost;
  }
}

Encoded Cascade::CompressNarrowed(const Array& integers, NumberKind kind, uint8_t min_width) const {
  NumberType number =
      NarrowestType(kind, Kernels<EncodingKernels>().integer_range(
                              *integers.type->number(), integers.values.data(), integers.length));
  const uint8_t pco_width = Admits(kPco, Scheme::kIntegers) ? 2 : 1;  // It takes no single bytes.
  number.width = std::max({number.width, min_width, pco_width});
  return Compress(ResizeIntegers(integers, number, memory()));
}

Encoded Cascade::CompressIndices(const Array& indices) const {
  if (indices.length == 0) return Compress(indices);
  return CompressNarrowed(indices, NumberKind::kUnsigned);
}

Encoded Cascade::CompressIndices(Vec<uint32_t> indices) const {
  return CompressIndices(NumberArray(std::move(indices)));
}

wire::ValidityChild Cascade::CompressValidity(const Array& array) const {
  if (array.validity.empty()) return std::nullopt;
  return Cascade(*compressor_)
      .Compress(
          {.type = MakeType(TypeId::kBool), .length = array.length, .values = array.validity});
}

Compressor::Compressor(const Permissions& permissions, bool compact, Memory& memory)
    : permissions_(permissions), compact_(compact), memory_(memory) {
  const auto permitted = [&](std::string_view id) {
    return id.empty() || permissions.HasArray(id);
  };
  for (const Scheme* scheme : kSchemes) {
    if (!std::all_of(scheme->ids.begin(), scheme->ids.end(), permitted) ||
        (scheme->compact_only && !compact)) {
      absent_ |= BitOf(*scheme);
    }
  }
}

std::vector<std::string_view> Compressor::SchemeIds() const {
  std::vector<std::string_view> ids;
  for (const Scheme* scheme : kSchemes) {
    if ((absent_ & BitOf(*scheme)) == 0) ids.push_back(scheme->ids[0]);
  }
  return ids;
}

Encoded Compressor::Compress(const Field& stored, const Array& array) const {
  Encoded storage = CompressStorage(stored, array);
  return stored.extension().empty() ? std::move(storage) : wire::Extension(std::move(storage));
}

Encoded Compressor::CompressStorage(const Field& stored, const Array& array) const {
  const Type& type = *stored.type;
  const Cascade cascade(*this);
  if (type.id == TypeId::kNull) return wire::Null(array.length);
  if (type.shape() == Shape::kList) return CompressList(stored, array);
  if (type.id != TypeId::kStruct && type.id != TypeId::kFixedSizeList) {
    const bool sequences = !stored.nullable || permissions_.Has(Form::kNullableSequence);
    return (sequences ? cascade : cascade.Without(kSequence)).Compress(array);
  }
  std::vector<Encoded> children;
  for (size_t i = 0; i < type.children.size(); ++i) {
    children.push_back(Compress(type.children[i], array.children[i]));
  }
  wire::ValidityChild validity = cascade.CompressValidity(array);
  return type.id == TypeId::kStruct
             ? wire::Struct(array.length, std::move(children), std::move(validity))
             : wire::FixedSizeList(array.length, std::move(children[0]), std::move(validity));
}

Encoded Compressor::CompressList(const Field& stored, const Array& array) const {
  const Cascade cascade(*this);
  Encoded elements = Compress(stored.type->children[0], array.children[0]);
  const Array offsets = OffsetsOf(array);
  if (stored.type->id != TypeId::kMap) {
    return wire::List(std::move(elements), cascade.CompressIndices(offsets),
                      cascade.CompressValidity(array));
  }
  const uint32_t* starts = offsets.values.As<uint32_t>();
  Vec<uint32_t> sizes(memory_, array.length);
  for (size_t row = 0; row < sizes.size(); ++row) sizes[row] = starts[row + 1] - starts[row];
  return wire::Map(wire::ListView(
      std::move(elements), cascade.CompressIndices(Slice(offsets, 0, array.length, memory_)),
      cascade.CompressIndices(std::move(sizes)), cascade.CompressValidity(array)));
}

}  // namespace wimble::vortex
