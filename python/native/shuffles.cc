#include "native/shuffles.h"

#include "base/context.h"
#include "base/error.h"
#include "base/permutation.h"

namespace wimble::python {
namespace {

// Entries `first`, `first + step` and so on of the shuffle, `length` of them, as uint64.
nb::bytes Shuffled(uint64_t count, uint64_t seed, uint64_t epoch, uint64_t first, uint64_t step,
                   uint64_t length) {
  if (length != 0 && (first >= count || step == 0 || length - 1 > (count - 1 - first) / step)) {
    throw InvalidArgumentError("the shuffle has only {} entries", count);
  }
  const Buffer entries = Context::Default()->memory().AllocateArray<uint64_t>(length);
  WithoutGil([&] {
    const Permutation order(count, seed, epoch);
    for (uint64_t i = 0; i < length; ++i) entries.Mutable<uint64_t>()[i] = order[first + i * step];
  });
  return nb::bytes(entries.data(), entries.size());
}

}  // namespace

void BindShuffles(nb::module_& module) { module.def("shuffled", Shuffled); }

}  // namespace wimble::python
