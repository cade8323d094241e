// fuzzer --target=NAME [libFuzzer's options] [CORPUS or INPUT...]; run.py drives it.

#include <cstdio>
#include <cstdlib>

#include "array/utf8.h"
#include "fuzz/targets.h"
#include "support/arrays.h"

namespace wimble::fuzz {
namespace {

struct Target {
  std::string_view name;
  void (*run)(Bytes);
};

// Some differ only in their seeds.
constexpr auto kTargets = std::to_array<Target>({
    {"vortex", FuzzFile},
    {"lance", FuzzFile},
    {"pco", FuzzPco},
    {"sql", FuzzSql},
    {"arrow", FuzzArrowExpression},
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

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  wimble::fuzz::Succeeds([&] { wimble::fuzz::chosen->run({data, size}); });
  return 0;
}
