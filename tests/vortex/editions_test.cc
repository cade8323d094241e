#include "vortex/editions.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/error.h"
#include "support/arrays.h"
#include "vortex/compress/compressor.h"
#include "vortex/encodings/wire.h"

namespace wimble::vortex {
namespace {

Permissions Under(std::vector<std::string> names) { return Permissions(std::move(names)); }

TEST(Editions, TheDefaultHasThirtyFourArraysInOrder) {
  const Permissions permissions = Under({"default"});
  const auto ids = permissions.array_ids();
  EXPECT_EQ(ids.size(), 34U);
  EXPECT_TRUE(std::is_sorted(ids.begin(), ids.end()));
  EXPECT_TRUE(permissions.HasDType("vortex.uuid"));
  EXPECT_FALSE(permissions.HasDType("vortex.json"));
  EXPECT_EQ(Under({}).array_ids().size(), 34U);
}

TEST(Editions, ACoreNameReplacesTheDefault) {
  const Permissions permissions = Under({"core2025.06.0"});
  EXPECT_TRUE(permissions.HasArray("vortex.fsst"));
  EXPECT_TRUE(permissions.HasArray("vortex.sequence"));
  EXPECT_FALSE(permissions.HasArray("vortex.pco")) << "its oldest reader lacks it";
  EXPECT_FALSE(permissions.HasArray("vortex.masked"));
  EXPECT_FALSE(permissions.HasLayout("vortex.zoned"));
  EXPECT_TRUE(permissions.Has(Form::kNarrowDecimalPart));
  EXPECT_FALSE(permissions.Has(Form::kThreeBufferFsst));
}

TEST(Editions, ADraftAddsItselfAndItsPredecessors) {
  const Permissions permissions = Under({"preview2026.11.0"});
  EXPECT_TRUE(permissions.HasArray("vortex.onpair"));
  EXPECT_TRUE(permissions.HasArray("fastlanes.delta"));
  EXPECT_TRUE(permissions.HasArray("vortex.decimal_byte_parts.v2"));
  EXPECT_FALSE(permissions.HasArray("vortex.zstd_buffers"));
  EXPECT_FALSE(Under({"preview2026.08.0"}).HasArray("vortex.decimal_byte_parts.v2"));

  const Permissions mixed = Under({"json2026.08.0", "core2025.10.0"});
  EXPECT_TRUE(mixed.HasDType("vortex.json"));
  EXPECT_FALSE(mixed.HasArray("vortex.onpair"));
}

TEST(Editions, NoRestrictionPermitsEveryDraft) {
  const Permissions permissions(std::nullopt);
  EXPECT_TRUE(permissions.HasArray("vortex.decimal_byte_parts.v2"));
  EXPECT_TRUE(permissions.HasDType("vortex.duration"));
  EXPECT_TRUE(permissions.Has(Form::kThreeBufferFsst));
}

TEST(Editions, CudaOnlyNarrows) {
  EXPECT_FALSE(Permissions(std::nullopt, true).HasArray("vortex.decimal_byte_parts.v2"));
  const Permissions oldest(std::vector<std::string>{"core2025.05.0"}, true);
  EXPECT_TRUE(oldest.HasArray("vortex.fsst"));
  EXPECT_FALSE(oldest.HasArray("vortex.sparse"));
  EXPECT_FALSE(oldest.HasArray("vortex.sequence"));
}

TEST(Editions, ASchemeIsPresentExactlyWhenItsIdsArePermitted) {
  using Names = std::vector<std::string_view>;
  const Permissions everything(std::nullopt);
  const auto absent = [&](const Permissions& permissions, bool compact = true) {
    Names names = Compressor(everything, true, TestMemory()).SchemeIds();
    for (const auto name : Compressor(permissions, compact, TestMemory()).SchemeIds()) {
      std::erase(names, name);
    }
    for (std::string_view& name : names) name.remove_prefix(name.find('.') + 1);
    std::sort(names.begin(), names.end());
    return names;
  };
  EXPECT_EQ(absent(everything, false), (Names{"pco", "zstd"}));
  EXPECT_EQ(absent(Under({"preview2026.08.0"})), Names{});
  EXPECT_EQ(absent(Under({"default"})), Names{"delta"});
  EXPECT_EQ(absent(Under({"core2025.05.0"})),
            (Names{"delta", "onpair", "pco", "rle", "sequence", "zstd"}));
  EXPECT_EQ(absent(Permissions(std::nullopt, true)),
            (Names{"alprd", "chunked", "delta", "onpair", "pco", "rle", "sparse", "zstd"}));
}

TEST(Editions, SerializingAForbiddenIdFails) {
  const Encoded array = wire::Extension(wire::Sequence(kNumberTypeOf<int32_t>, 9, 0, 1));
  const auto serialize = [&](const Permissions& permissions) {
    return SerializeSegment(array, permissions.array_ids(), TestMemory()).bytes;
  };
  EXPECT_FALSE(serialize(Under({"core2025.06.0"})).empty());
  EXPECT_THROW(serialize(Under({"core2025.05.0"})), UnsupportedError);
}

TEST(Editions, AnUnknownNameListsTheValidOnes) {
  try {
    Under({"default", "core2024"});
    FAIL();
  } catch (const InvalidArgumentError& error) {
    const std::string message = error.what();
    EXPECT_NE(message.find("'core2024'"), std::string::npos);
    EXPECT_NE(message.find("core2025.05.0, core2025.06.0"), std::string::npos);
  }
}

}  // namespace
}  // namespace wimble::vortex
