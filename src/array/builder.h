// Builders collect rows into the buffers of a final Arrow array. There is one for each shape of
// plain type; decoders that know the shape reach for its own methods with As().
#pragma once

#include <memory>
#include <span>

#include "array/array.h"
#include "array/rows.h"

namespace wimble {

// The rows do not fit one array of the type, as with 2 GiB of text behind 32-bit offsets.
// Fewer rows at a time may.
class CapacityError : public LimitError {
 public:
  using LimitError::LimitError;
};

// A source array must be of the builder's type, except that strings may differ in layout, lists in
// the width of their offsets, and fixed-width types in anything but width.
class Builder {
 public:
  virtual ~Builder() = default;

  const TypePtr& type() const { return type_; }
  Memory& memory() const { return validity_.memory(); }
  virtual uint64_t length() const = 0;

  template <class Derived>
  Derived& As() {
    assert(dynamic_cast<Derived*>(this) != nullptr);
    return static_cast<Derived&>(*this);
  }

  // Announces `count` more rows.
  virtual void Reserve(uint64_t count) = 0;

  // Appends zeros, empty strings or empty lists: valid rows that stand where none is needed.
  virtual void AppendBlanks(uint64_t count) = 0;
  void AppendNulls(uint64_t count);

  void Append(const Array& source) { Append(source, RowRange{0, source.length}); }
  void Append(const Array& source, const Rows& rows);
  // `picks` are rows of `source`, in any order.
  void AppendPicked(const Array& source, std::span<const uint32_t> picks);

  // Rows are valid as they are appended. This makes null those of the last valid.size() rows whose
  // bit is clear.
  void ApplyValidity(const Bitmap& valid);
  void ApplyValidity(const Validity& valid) {
    if (valid) ApplyValidity(*valid);
  }

  // Call once, last.
  Array Finish();

 protected:
  Builder(TypePtr type, Memory& memory) : type_(std::move(type)), validity_(memory) {}

  // These leave validity to the caller.
  virtual void AppendValues(const Array& source, RowRange range) = 0;
  virtual void AppendPickedValues(const Array& source, std::span<const uint32_t> picks) = 0;
  virtual void FinishValues(Array& array) = 0;

 private:
  TypePtr type_;
  Bitmap validity_;  // Rows beyond it are valid.
};

// `type` must be plain.
std::unique_ptr<Builder> MakeBuilder(const TypePtr& type, Memory& memory);

// These take arrays of plain types.
Array Take(const Array& source, std::span<const uint32_t> picks, Memory& memory);
Array Select(const Array& source, const Rows& rows, Memory& memory);
Array Concatenate(const TypePtr& type, std::span<const Array> parts, Memory& memory);
Array MakeNulls(const TypePtr& type, uint64_t length, Memory& memory);

}  // namespace wimble
