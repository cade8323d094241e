// fuzzer --target=NAME [libFuzzer's options] [CORPUS or INPUT...]; run.py drives it.

#include <cstdio>
#include <cstdlib>

#include "array/utf8.h"
#include "fuzz/targets.h"
#include "support/arrays.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace wimble::fuzz {
namespace {

struct Target {
  std::string_view name;
  void (*run)(Bytes);
  bool has_offsets = false;  // Almost any change of size spoils an input.
};

// Some differ only in their seeds.
constexpr auto kTargets = std::to_array<Target>({
    {"vortex", FuzzFile, true},
    {"lance", FuzzFile, true},
    {"pco", FuzzPco},
    {"sql", FuzzSql},
    {"arrow", FuzzArrowExpression, true},
    {"roaring", FuzzRoaring},
    {"row_ids", FuzzRowIds},
    {"deletions", FuzzDeletionFile, true},
    {"jsonb", FuzzJsonb},
    {"manifest", FuzzManifest, true},
    {"table", FuzzTable, true},
});

const Target* chosen = nullptr;

void Choose(std::span<char*> arguments) {
  for (const Target& target : kTargets) {
    for (const char* argument : arguments) {
      if (argument == Format("--target={}", target.name)) chosen = &target;
    }
  }
  Require(chosen != nullptr, "--target must name a target");
}

// Changes a few bytes, most often near the end, where both formats keep their metadata.
void MutateInPlace(std::span<uint8_t> input, Random& random) {
  const size_t reach = std::min(input.size(), size_t{256} << random() % 10);
  const std::span part = input.last(1 + random() % reach);
  const size_t width = std::min(part.size(), size_t{1} << random() % 4);
  if (random() % 3 != 0) {
    LLVMFuzzerMutate(part.data(), width, width);
    return;
  }
  // A number at, or just below, a power of two.
  const uint64_t edge = (uint64_t{1} << random() % (8 * width)) + random() % 3 - 2;
  CopyBytes(part.data(), &edge, width);
}

void RequireUtf8(const Array& array) {
  for (const Array& child : array.children) RequireUtf8(child);
  if (!array.type->is_utf8()) return;
  for (uint64_t row = 0; row < array.length; ++row) {
    Require(!array.IsValid(row) || IsUtf8(AsBytes(array.BytesAt(row))), "a string is not UTF-8");
  }
}

}  // namespace

const std::shared_ptr<Context>& SmallContext() {
  static const auto context = [] {
    auto made = std::make_shared<Context>();
    made->set_threads(1);
    made->set_memory_limit(uint64_t{64} << 20);
    return made;
  }();
  return context;
}

void Require(bool holds, std::string_view what) {
  if (holds) return;
  std::fputs(Format("finding: {}\n", what).c_str(), stderr);
  std::abort();
}

void RequireValid(const Array& array, const Type& type) {
  Require(SameType(*array.type, type), "an array is not of the type that was promised");
  const testing::AssertionResult sound = IsSound(array);
  Require(sound, sound.message());
  RequireUtf8(array);
}

}  // namespace wimble::fuzz

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  wimble::fuzz::Choose({*arguments, static_cast<size_t>(*count)});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  wimble::Random random(seed);
  if (!wimble::fuzz::chosen->has_offsets || size == 0 || random() % 8 == 0) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
  wimble::fuzz::MutateInPlace({data, size}, random);
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  wimble::fuzz::Succeeds([&] { wimble::fuzz::chosen->run({data, size}); });
  return 0;
}
