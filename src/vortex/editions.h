// An edition is the set of serialized IDs that a writer may use. The file does not record it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wimble::vortex {

// What an ID permits but its early readers fail on, with the first release known to read each.
enum class Form : uint8_t {
  kNarrowDecimalPart = 40,
  kNegativeTimeParts = 54,
  kNullableSequence = 54,
  kSparseBoolsAndText = 54,
  kEntropyCoding = 54,  // The Python package of 0.40.0 lacks both pco and zstd.
  kFloat16Scalar = 54,
  kNullableStructLayout = 58,
  kThreeBufferFsst = 67,
};

// What one file may contain.
class Permissions {
 public:
  // A core edition replaces the default and a draft adds to it; nothing permits everything.
  // `for_cuda` then keeps only the arrays that a GPU decodes well. Throws InvalidArgumentError for
  // an unknown name.
  explicit Permissions(const std::optional<std::vector<std::string>>& editions,
                       bool for_cuda = false);

  bool HasArray(std::string_view id) const;
  bool HasLayout(std::string_view id) const;
  bool HasDType(std::string_view id) const;
  // Whether the edition's oldest reader takes this form.
  bool Has(Form form) const { return oldest_reader_ >= static_cast<unsigned>(form); }

  // Sorted.
  std::span<const std::string_view> array_ids() const { return arrays_; }

 private:
  std::vector<std::string_view> arrays_;
  std::vector<std::string_view> layouts_;
  std::vector<std::string_view> dtypes_;
  unsigned oldest_reader_ = 0;  // Its minor version: 85 is release 0.85.0.
};

}  // namespace wimble::vortex
