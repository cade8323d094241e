// Roots of every shape, and IDs that we do not know.

#include "scan/scanner.h"
#include "support/errors.h"
#include "vortex/cases.h"

namespace wimble::vortex {
namespace {

using enum TypeId;

std::string Scan(const std::string& file, const std::string& column, std::string_view filter = "") {
  const auto reader = OpenBytes(file);
  const Scanner scanner(
      Context::Default(), std::make_shared<Source>(Source{reader->schema(), {reader}}),
      {.columns = {{{column}}}, .filter = filter.empty() ? nullptr : ParseSql(filter)});
  return Print(Concatenate(scanner.schema().type, scanner.ReadAll(), TestMemory()).children[0]);
}

Array Ints() { return NumberArray<int32_t>({1, std::nullopt, 3}); }
Array Pairs() { return StructArray({{"a", Ints()}, {"b", BoolArray({true, false, true})}}); }

std::string WithRoot(const Array& rows, bool nullable) {
  FileBuilder file;
  return file.Finish({"", rows.type, nullable}, file.Flat(Canonical(rows)));
}

TEST(Roots, AnyButATableIsOneColumn) {
  for (const Array& rows :
       {Ints(), ListArray({0, 2, 2, 3}, Ints()), WithValidity(Pairs(), {true, true, false})}) {
    EXPECT_EQ(Scan(WithRoot(rows, true), "root"), Print(rows));
  }
  EXPECT_EQ(Scan(WithRoot(Ints(), true), "root", "root > 1"), "[3]");
  EXPECT_EQ(Scan(WithRoot(WithValidity(Pairs(), {true, true, false}), true), "root.a"),
            "[1, null, null]");
}

TEST(Roots, AStructWithoutNullsIsATableInAnyLayout) {
  for (const bool nullable : {false, true}) {
    EXPECT_EQ(Scan(WithRoot(Pairs(), nullable), "a", "b"), "[1, 3]");
  }
  FileBuilder file;
  const LayoutSpec apart = wire::StructLayout(
      3, std::nullopt, {file.Flat(Canonical(Ints())), file.Flat(Canonical(Pairs().children[1]))});
  const LayoutSpec whole = file.Flat(Canonical(Pairs()));
  const std::string mixed =
      file.Finish({"", Pairs().type, false}, wire::ChunkedLayout({apart, whole}));
  EXPECT_EQ(Scan(mixed, "a", "b"), "[1, 3, 1, 3]");
}

TEST(Roots, ANameThatArrowWouldCutShortIsRefused) {
  const std::string file = WithRoot(StructArray({{std::string("a\0b", 3), Ints()}}), false);
  EXPECT_TRUE(Throws<UnsupportedError>([&] { OpenBytes(file); }, "zero byte"));
}

// Column "good" holds Ints(); `make` gives the layout of column "odd".
template <class Make>
std::string BesideAGoodColumn(Field odd, const Make& make) {
  FileBuilder file;
  odd.name = "odd";
  return file.FinishTable({{"good", Ints().type}, odd}, {file.Flat(Canonical(Ints())), make(file)});
}

void ExpectOnlyOddFails(const std::string& file, std::string_view id) {
  EXPECT_EQ(Scan(file, "good", "good > 0"), "[1, 3]");
  EXPECT_TRUE(Throws<UnsupportedError>([&] { Scan(file, "odd"); }, id));
  EXPECT_TRUE(Throws<UnsupportedError>([&] { Scan(file, "odd"); }, "column 'odd'"));
}

TEST(UnknownIds, AnArrayFailsItsColumnAtAnyDepth) {
  const Encoded unknown{kUnknownId, 3};
  for (const Encoded& array :
       {unknown, wire::Masked(Plain(kNumberTypeOf<int32_t>, {1, 2, 3}), unknown)}) {
    ExpectOnlyOddFails(BesideAGoodColumn({.type = Ints().type},
                                         [&](FileBuilder& file) { return file.Flat(array); }),
                       kUnknownId);
  }
}

TEST(UnknownIds, ALayoutFailsItsColumn) {
  const auto make = [](FileBuilder&) { return wire::ChunkedLayout({{"example.layout", 3}}); };
  ExpectOnlyOddFails(BesideAGoodColumn({.type = Ints().type}, make), "example.layout");
}

TEST(UnknownIds, AnExtensionFailsItsColumnAtAnyDepth) {
  const Array dates = NumberArray<int32_t>({1, 2, 3}, MakeType(kDate32));
  for (const Array& rows : {dates, ListArray({0, 1, 2, 3}, dates)}) {
    std::string file = BesideAGoodColumn(
        {.type = rows.type}, [&](FileBuilder& own) { return own.Flat(Canonical(rows)); });
    file.replace(file.find(std::string_view("vortex.date\0", 12)), 11, "example.day");
    ExpectOnlyOddFails(file, "example.day");
  }
}

// Its zone map claims that every row is 100.
std::string WithFalseZones(const auto& change) {
  return BesideAGoodColumn({.type = Ints().type}, [&](FileBuilder& file) {
    const Array bound = NumberArray<int32_t>({100});
    const Array table =
        StructArray({{"max", bound}, {"min", bound}, {"nulls", NumberArray<uint64_t>({0})}});
    LayoutSpec zoned = wire::ZonedLayout(file.Flat(Canonical(Ints())), file.Flat(Canonical(table)),
                                         *bound.type, {false, 8192, true});
    change(zoned, file);
    return zoned;
  });
}

TEST(UnknownIds, AZoneMapThatUsesOneIsLeftOut) {
  EXPECT_EQ(Scan(WithFalseZones([](LayoutSpec&, FileBuilder&) {}), "odd", "odd = 3"), "[]");
  const std::vector<void (*)(LayoutSpec&, FileBuilder&)> changes{
      [](LayoutSpec& zoned, FileBuilder&) {
        zoned.metadata.replace(zoned.metadata.find("vortex.min"), 6, "others");
      },
      [](LayoutSpec& zoned, FileBuilder&) { zoned.metadata[0] = 2; },
      [](LayoutSpec& zoned, FileBuilder&) { zoned.children[1].id = "example.layout"; },
      [](LayoutSpec& zoned, FileBuilder& file) { zoned.children[1] = file.Flat({kUnknownId, 1}); },
  };
  for (const auto change : changes)
    EXPECT_EQ(Scan(WithFalseZones(change), "odd", "odd = 3"), "[3]");
}

}  // namespace
}  // namespace wimble::vortex
