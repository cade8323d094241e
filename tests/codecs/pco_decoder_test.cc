// Decodes chunks that the pcodec wheel wrote, whole and damaged.
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "codecs/pco/pco.h"

namespace wimble::pco {
namespace {

using Kind = NumberKind;
using ByteVector = std::vector<uint8_t>;

constexpr NumberType kU16{Kind::kUnsigned, 2};
constexpr NumberType kU32{Kind::kUnsigned, 4};
constexpr NumberType kI16{Kind::kSigned, 2};
constexpr NumberType kI32{Kind::kSigned, 4};
constexpr NumberType kI64{Kind::kSigned, 8};
constexpr NumberType kF16{Kind::kFloat, 2};
constexpr NumberType kF32{Kind::kFloat, 4};
constexpr NumberType kF64{Kind::kFloat, 8};

int Steps(int i) { return i * i % 7 - 3 + i / 50 * 20; }
int Ramp(int i) { return i * i / 40; }
int Cycle(int i) { return (i % 5) * (i % 5) * (i % 5) * 97; }

constexpr size_t kFirstCount = 259;
constexpr size_t kSecondCount = 41;

// Two pages of the numbers shape(i) * scale, in hexadecimal.
struct Fixture {
  const char* name;
  NumberType type;
  int (*shape)(int);
  double scale;
  std::string_view header;
  std::string_view metadata;
  std::string_view first_page;
  std::string_view second_page;
};

// By pcodec 1.1.0, but for format versions 3 and 2, which are by 0.3.2 and 0.2.0.
constexpr Fixture kFixtures[] = {
    {"Classic", kI16, Cycle, 1, "0401", "0058009801000432618040066110c8ec280219204c00",
     "55a7545c175a4716ad200579680238b40f16f047eb70a17564d10a529087268043fb60017fb40e175a4716ad"
     "200579680238b40f16f047eb70a1f565d0085a938628b153f978236d3e0310bda9130000",
     "ab2f6025e4f38e84f90641f5a65e2000"},
    {"ClassicFloat", kF64, Cycle, -0.1, "0401",
     "00580098c1cccccccccce4fb01c86066666666863efe0064303333333333597f0032989999999999dc3f0099"
     "ffffffffffffff3f00",
     "a2cfb266d2f7955376e77d4e5f8f4cdd216df97d0b5cbd83aba4f71d79b5ce5f97d2f7955376e77d4e5f8f4c"
     "dd216df97d0b5cbd83aba4f71d79b5ce5f97d2f79b4366477d4d5e056eeccc1d991000",
     "87122d1fab4793b7c01a3ab82b3b0400"},
    {"SecondOrder", kU32, Ramp, 1, "0401", "1082038099ffffff3f401100000010000a0000000400",
     "000000000000000040785f465d13043b140a70f545cce0aa09822fb502bcfa26e2f2a78a41435a23fcadb80b"
     "f43141b06321805e5f5c54fba85b03",
     "8d0600000d000000139d31c1bae2e2da4fd55a"},
    {"IntMultiple", kI64, Steps, 1000, "0401",
     "813e00000000000010610200bfffffffffffffff6f0048000000000000000e200080320000000000000000",
     "f453e3a59bc42000554c118910898e406785e8ac109d15a2b342745688ce0ad159a1392b446785e8ac109d15"
     "a2b342745688ce0ab159213a2b446785e8ac109d15a2b342745688c60ad159213a2b446785e8ac109d15a2b3"
     "42745488ce0ad159213a2b446785e8ac109d15a23342745600",
     "5854e3a59bc420008aa228745688ce0ad159213a2b446785e8ac"},
    {"DoubleMultiple", kF64, Steps, 0.3, "0401",
     "a2999999999999fb1b610400cdfeffffffffffff6f80000000000000000002b401000000000000c001600300"
     "000000000048400100e9ffffffffffffff1f400b000000000000003000",
     "f6ffffffffffff7fb7f7812d7f6179bd7ff4ebd3e38a26e3c2f9c3f497c8a2aa3177f895f7a71aedf4aceca0"
     "cc4ae79e6bbf33b7b4930e2f377917345c70628f011f717cc4f111c7471c1f717cc4f111577339cce53097c3"
     "5c0e7339cce53097e3b91ce67298cb612e87b91ce67298cb61580e7339cce53097c35c0e7339cce5306d39cc"
     "e53097c35c0e7339cce53097c3e41ce6133cfbf99daee6f5cbbdc24066a7bec4b8f1672f3a53e63bf6ce1397"
     "9eb408ffffffffff00000000000000000016",
     "230100000000008045f181f9454545f22eec38d0c019c05c0e7339cce53097c35c0e730f00f0"},
    {"FloatMultiple", kF32, Steps, 0.01, "0401",
     "a2703dc21b7102003dffffffdf40200000002c2000000000001800",
     "fcffff7ff8ffc201007269aad1e9755c5a101e2b088f1584c70ac26305e1b182f05841784c5e74d68bce7ad1"
     "592f3aeb4567bde8ac179d758ace7ad1592f3aeb4567bde8ac179df5a2b3ded1592f3aeb4567bde8ac179df5"
     "a2b35e74d60b3aeb4567bde8ac179df5a2b35e74d68bce7a5166bd0800000000004028140a8542a100000000"
     "0000000000000000100c0683c160b0eb14",
     "61000080b95c2e07bde8ac179df5a2b35e74d68bce7ad1dbed76bbdd00"},
    {"HalfMultiple", kF16, Steps, 0.25, "0401",
     "62a61a81080012f8bf3052ff1744f6ffc008002018290004230a8061e401300c6801160800000002",
     "f07f97033d771e7eefe1f71e7eefe1f7363eeee5971e7c6fccbff0907b0dafb7f07f6fbff6d07d86b7f788df"
     "7bf8bd87df7bfbad07df6778bd85ff7be0ef3dfcdedb6f3decdef32d1c645efb2b2d5f1fde72ada1facbff61"
     "2ddb9ad55cf0ff6bcf6d17aaaaaa0aaaaaaa6aaeaaaa2aa0aaaaaa4a5555556941",
     "e58162153d77908fc35bd61aabb8a0ffd31edb00aaaa2a"},
    {"Quantized", kF32, Cycle, -0.5, "0401",
     "e300580098b95707000064e2da010000997b78000040e6de1e000090f9ff0f00005000c00c00000000c800c0"
     "000000",
     "a2cfb266b8a9cb73d2f7955376e77d4e5f8f4cdd216df97d0b5cbd83aba4f71d79b5ce5f97d2f7955376e77d"
     "4e5f8f4cdd216df97d0b5cbd83aba4f71d79b5ce5f97d2f79b4366477d4d5e056eeccc1d99105b0dcd24369e"
     "6c56725b0dcd24369e7451711bc33da32100",
     "87122d1f62251c2cab4793b7c01a3ab82b3b04807f468300"},
    {"Dictionary", kF64, Cycle, 0.7, "0401",
     "540000009999999999f9b0c09999999999f980c03333333333a59cc000000000000000809999999999f950c0"
     "11380028ebffffff0bcc0200000001990100004000",
     "03000000cfb3715bc3bfcfaeffe27d63afadab869371cb5de951fec3bfcfaeffe27d63afadeba637399f4f3d"
     "536f89c14bff9d67e055284a5055555555555555555555555501",
     "000000001b2a2b1f3fe6097a15b5d2a0aa0a"},
    {"Lookback", kI64, Cycle, 12345, "0401",
     "2008a000c02000000000c02f00000000700000009ce9b6ffffffff07c0070000000000000004146416490000"
     "0000006a00",
     "99999999000000000000008035353535de530a2f4904f10000008065681bc2e4481126470a",
     "969696964066910400000080009c9c9c6bad55556b050000c032b40d6172a400"},
    {"Convolution", kU16, Ramp, 1, "0401",
     "304c4e0000000000005028c7ffff05330000d6450000e200000e00101406000204014000",
     "000000000000ad8f11c5c3cb4e0f6bda5130ca798d273ef4b51f50f025d61719a4b478dea1174f42b066f9fb"
     "410600",
     "8d069a06a70630ea094123ccec0e380000"},
    {"Version3", kI32, Cycle, 10, "03",
     "a10000002008a000c02000000000c02f00000000700000007cfeff07e0030000000205610000800c04001000"
     "000000",
     "99999999cccccc0c35353535de530a2f4904f1000046226da40d",
     "969696960ce5cc0c009c9c9c6bad55556b0500239136"},
    {"Version2", kI32, Ramp, 1, "02", "20130030ffffff7f800c0000001800",
     "000000800000000058599427ff1ff1f0ff030fff3ff0c9ff4728bcda00c33f0fb0ade003e003e003e003e003"
     "e003e003e003e003e003e003e003e003",
     "8d0600800d0000005bbf8d3cc09b021f001f00"},
};

// The vector has no spare capacity, so that a sanitizer sees any read past its end.
ByteVector FromHex(std::string_view hex) {
  ByteVector bytes(hex.size() / 2);
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<uint8_t>(std::stoi(std::string(hex.substr(2 * i, 2)), nullptr, 16));
  }
  return bytes;
}

// The bits of `value` as a `type`, which must hold it exactly if it is a half.
uint64_t BitsOf(NumberType type, double value) {
  if (type.kind != Kind::kFloat) return static_cast<uint64_t>(static_cast<int64_t>(value));
  if (type.width == 8) return std::bit_cast<uint64_t>(value);
  const auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
  if (type.width == 4 || bits == 0) return bits;
  return (bits >> 16 & 0x8000) | (((bits & 0x7FFFFFFF) >> 13) - ((127 - 15) << 10));
}

ByteVector Expected(const Fixture& fixture, size_t start, size_t count) {
  ByteVector bytes(count * fixture.type.width);
  for (size_t i = 0; i < count; ++i) {
    const double value = fixture.shape(static_cast<int>(start + i)) * fixture.scale;
    const uint64_t bits = BitsOf(fixture.type, value);
    CopyBytes(&bytes[i * fixture.type.width], &bits, fixture.type.width);
  }
  return bytes;
}

// What a reader is given to decode one page.
struct Parts {
  explicit Parts(const Fixture& fixture)
      : type(fixture.type),
        header(FromHex(fixture.header)),
        metadata(FromHex(fixture.metadata)),
        page(FromHex(fixture.first_page)) {}

  NumberType type;
  ByteVector header;
  ByteVector metadata;
  ByteVector page;
  size_t count = kFirstCount;
};

Parts PartsOf(std::string_view name) {
  return Parts(*std::find_if(std::begin(kFixtures), std::end(kFixtures),
                             [&](const Fixture& fixture) { return fixture.name == name; }));
}

class PcoDecoderTest : public testing::Test {
 protected:
  PcoDecoderTest() { memory_->set_limit(4 << 20); }

  ByteVector Decode(const Parts& parts) {
    const ChunkDecoder decoder(parts.header, parts.metadata, parts.type, *memory_);
    ByteVector out(parts.count * parts.type.width);
    decoder.DecodePage(parts.page, parts.count, out.data(), *memory_);
    return out;
  }

  std::shared_ptr<Memory> memory_ = std::make_shared<Memory>(MakeBufferPool());
};

TEST_F(PcoDecoderTest, ReadsEveryModeAndDelta) {
  for (const Fixture& fixture : kFixtures) {
    SCOPED_TRACE(fixture.name);
    Parts parts(fixture);
    EXPECT_EQ(Decode(parts), Expected(fixture, 0, kFirstCount));
    parts.page = FromHex(fixture.second_page);
    parts.count = kSecondCount;
    EXPECT_EQ(Decode(parts), Expected(fixture, kFirstCount, kSecondCount));
  }
}

TEST_F(PcoDecoderTest, TellsNewerVersionsFromDamage) {
  Parts parts = PartsOf("Classic");
  const ByteVector numbers = Decode(parts);
  parts.header = {5, 0};
  EXPECT_THROW(Decode(parts), UnsupportedError);
  parts.header = {4};
  EXPECT_THROW(Decode(parts), CorruptError);
  parts.header = {4, 2};
  EXPECT_EQ(Decode(parts), numbers);
  parts.metadata[0] |= 9;  // No such mode.
  EXPECT_THROW(Decode(parts), UnsupportedError);
  parts.header = {4, 1};
  EXPECT_THROW(Decode(parts), CorruptError);
}

TEST_F(PcoDecoderTest, RefusesAModeForAnotherKindOfNumber) {
  for (const char* name : {"IntMultiple", "DoubleMultiple", "Quantized"}) {
    Parts parts = PartsOf(name);
    parts.type.kind = parts.type.kind == Kind::kFloat ? Kind::kSigned : Kind::kFloat;
    EXPECT_THROW(Decode(parts), CorruptError) << name;
  }
}

TEST_F(PcoDecoderTest, RefusesAHugeDictionaryBeforeAllocating) {
  Parts parts = PartsOf("Dictionary");
  parts.metadata[2] = 0xFF;
  EXPECT_THROW(Decode(parts), CorruptError);
}

TEST_F(PcoDecoderTest, RefusesPartsOfTheWrongLength) {
  for (const Fixture& fixture : kFixtures) {
    SCOPED_TRACE(fixture.name);
    const Parts whole(fixture);
    for (const auto part : {&Parts::metadata, &Parts::page}) {
      for (size_t size = 0; size <= (whole.*part).size() + 1; ++size) {
        if (size == (whole.*part).size()) continue;
        Parts parts = whole;
        (parts.*part).resize(size);
        (parts.*part).shrink_to_fit();
        EXPECT_THROW(Decode(parts), CorruptError) << size << " bytes";
      }
    }
  }
}

// Pco has no checksum, so damage may decode to other numbers. It must do nothing worse.
TEST_F(PcoDecoderTest, SurvivesMutations) {
  constexpr int kRounds = 1000;
  std::mt19937_64 random(1);
  for (const Fixture& fixture : kFixtures) {
    const Parts whole(fixture);
    int refused = 0;
    for (int round = 0; round < kRounds; ++round) {
      Parts parts = whole;
      for (uint64_t flips = 1 + random() % 3; flips > 0; --flips) {
        ByteVector& part = random() % 3 == 0 ? parts.page : parts.metadata;
        part[random() % part.size()] ^= static_cast<uint8_t>(1 << random() % 8);
      }
      if (random() % 8 == 0) parts.count = random() % 2000;
      try {
        Decode(parts);
      } catch (const CorruptError&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, kRounds / 10) << fixture.name;
  }
  EXPECT_EQ(memory_->used(), 0U);
}

}  // namespace
}  // namespace wimble::pco
