// What every encoding and layout must do, over each case of cases.h.

#include <cmath>
#include <fstream>
#include <set>

#include "array/utf8.h"
#include "vortex/cases.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

struct Size {
  uint64_t rows;
  Nulls nulls;
};

// The last is long enough for a sparse gather to be read in several pieces.
constexpr auto kSizes = std::to_array<Size>({{0, Nulls::kForbidden},
                                             {0, Nulls::kSome},
                                             {1, Nulls::kForbidden},
                                             {1, Nulls::kAll},
                                             {65, Nulls::kSome},
                                             {1023, Nulls::kSome},
                                             {1024, Nulls::kForbidden},
                                             {1025, Nulls::kAll},
                                             {2049, Nulls::kForbidden},
                                             {2500, Nulls::kSome},
                                             {18'000, Nulls::kSome}});

std::vector<Case> AllCases() {
  std::vector<Case> cases(NumberCases().begin(), NumberCases().end());
  cases.insert(cases.end(), OtherCases().begin(), OtherCases().end());
  return cases;
}

// A case's rows, and a file with them as its only column.
struct Built {
  Built(const Case& of, Size size) {
    // With --gtest_shuffle, each repetition draws other rows.
    const int seed = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
    Draw draw(size.rows, size.nulls, Hash(AsBytes(of.name)) + size.rows + 100'000ULL * seed);
    const Sample sample = of.make(draw);
    const auto* array = std::get_if<Encoded>(&sample.stored);
    rows = sample.rows;
    file = draw.file.FinishTable(
        {{"v", rows.type, draw.nullable, sample.extension}},
        {array != nullptr ? draw.file.Flat(*array) : std::get<LayoutSpec>(sample.stored)});
  }

  Array rows;
  std::string file;
};

// Ranges around the edges of blocks, and gathers from dense to sparse.
std::vector<std::vector<uint32_t>> Selections(uint64_t length, Random& random) {
  std::vector<std::vector<uint32_t>> selections{{}};
  if (length == 0) return selections;
  const uint64_t from = random() % length;
  for (const RowRange range : {RowRange{0, length},
                               {0, 1},
                               {length - 1, length},
                               {1023, 1025},
                               {1024, 2048},
                               {from, from + 1 + random() % 1500}}) {
    auto& rows = selections.emplace_back();
    for (uint64_t row = range.begin; row < std::min(range.end, length); ++row) rows.push_back(row);
  }
  for (const uint64_t gap : {2, 20, 300, 15'000}) {
    auto& rows = selections.emplace_back();
    for (uint64_t row = gap == 2 ? length - std::min<uint64_t>(length, 2000) : 0; row + 1 < length;
         row += 1 + random() % gap)
      rows.push_back(row);
    rows.push_back(length - 1);
  }
  return selections;
}

// Tests that fit the type, with literals from among the rows.
std::vector<Predicate> Predicates(const Array& rows, Random& random) {
  const Type& type = *rows.type;
  const auto number = type.number();
  std::vector<Predicate> predicates;
  const auto add = [&](const auto& test) {
    predicates.push_back({rows.type, test, random() % 2 == 0, random() % 2 == 0});
  };
  const auto any_bytes = [&] { return std::string(rows.BytesAt(random() % rows.length)); };
  predicates.push_back({rows.type, NoValue{}, false, true});
  predicates.push_back({rows.type, NoValue{}, true, false});
  if (type.id == TypeId::kBool) {
    add(IntegerRange{1, 1});
    add(IntegerRange{0, 0});
  } else if (type.is_float()) {
    const auto any = [&] {
      const double value = std::strtod(PrintRow(rows, random() % rows.length).c_str(), nullptr);
      return std::isnan(value) ? 0 : value;
    };
    const auto [low, high] = std::minmax({any(), any()});
    for (const FloatRange range :
         {FloatRange{low, high}, {high, high}, {low, INFINITY, true}, {-0.0, 0.0}, {1, -1, true}}) {
      add(range);
    }
  } else if (number && number->width <= sizeof(Int128)) {
    const auto any = [&] { return LoadInteger(*number, any_bytes().data()); };
    const auto [low, high] = std::minmax({any(), any()});
    for (const IntegerRange range : {IntegerRange{low, high},
                                     {high, high},
                                     {kMinInt128, low},
                                     {high + 1, kMaxInt128},
                                     {kMinInt128, kMaxInt128},
                                     {1, 0}}) {
      add(range);
    }
    add(IntegerSet{{low - 1, high}});
  } else if (type.is_text()) {
    const auto [low, high] = std::minmax({any_bytes(), any_bytes()});
    add(BytesRange{low, high});
    add(BytesRange{high, std::nullopt});
    add(BytesSet{{low}});
    add(BytesSet{{"", high + 'a'}});
    add(Prefix{high.substr(0, 5)});
    add(Contains{"s s"});
    add(Contains{low.substr(low.size() / 2)});
  }
  if (rows.length <= 1024) {
    add(Opaque{[](const Array& values, Memory& memory) {
      Bitmap odd(memory);
      for (const std::string& row : PrintRows(values)) odd.Push(Hash(AsBytes(row)) % 2 != 0);
      return odd;
    }});
  }
  return predicates;
}

// Another type that a node must be able to decode into.
TypePtr OtherLayout(const TypePtr& type) {
  if (type->is_text()) return MakeType(type->is_utf8() ? TypeId::kString : TypeId::kLargeBinary);
  if (type->id == TypeId::kDecimal128) return MakeDecimalType(TypeId::kDecimal256, 76, type->scale);
  if (type->id == TypeId::kList) return MakeListType(TypeId::kLargeList, type->children[0]);
  return type;
}

// It reads behind a row that is already there.
void CheckRead(ReadSet& reads, const Node& node, const Rows& rows, const TypePtr& type,
               const std::vector<std::string>& expected) {
  const auto builder = MakeBuilder(type, reads.memory());
  builder->AppendNulls(1);
  node.Read(reads, rows, *builder);
  const Array read = builder->Finish();
  ASSERT_TRUE(IsSound(read));
  ASSERT_EQ(read.length, 1 + rows.size());
  ASSERT_FALSE(read.IsValid(0));
  for (uint64_t i = 0; i < rows.size(); ++i) {
    const std::string row = PrintRow(read, 1 + i);
    if (row != expected[rows[i]])
      FAIL() << "row " << rows[i] << " is " << row << ", not " << expected[rows[i]];
  }
}

void CheckVisit(ReadSet& reads, const Node& node, const Rows& rows, const Array& read) {
  const size_t width = read.type->width();
  std::string values;
  const Validity valid = node.Visit(reads, rows, [&](const void* block, size_t count) {
    EXPECT_LE(count, kBlockRows);
    values.append(static_cast<const char*>(block), count * width);
  });
  ASSERT_EQ(values.size(), rows.size() * width);
  ASSERT_TRUE(!valid || valid->size() == rows.size());
  for (uint64_t i = 0; i < rows.size(); ++i) {
    const bool same = read.IsValid(i) ? (!valid || (*valid)[i]) &&
                                            values.compare(i * width, width, read.BytesAt(i)) == 0
                                      : valid && !(*valid)[i];
    if (!same) FAIL() << "Visit differs from Read at row " << rows[i];
  }
}

void CheckTest(ReadSet& reads, const Node& node, const Rows& rows, const Array& read,
               const Predicate& predicate) {
  Bitmap tested(reads.memory(), 3, true);
  Bitmap evaluated(reads.memory(), 3, true);
  node.Test(reads, predicate, rows, tested);
  Evaluate(predicate, read, evaluated, reads.memory());
  EXPECT_TRUE(tested.size() == evaluated.size() &&
              std::ranges::equal(tested.words(), evaluated.words()))
      << "test of kind " << predicate.test.index() << ", negated " << predicate.negated
      << ", matching null " << predicate.matches_null;
}

class Conformance : public testing::TestWithParam<Case> {};

TEST_P(Conformance, ReadsVisitsAndTests) {
  for (const Size size : kSizes) {
    const Built built(GetParam(), size);
    const auto reader = OpenBytes(built.file);
    const LayoutPtr layout = reader->ColumnLayout(0);
    const Node& node = *layout->node();
    const TypePtr& type = built.rows.type;
    SCOPED_TRACE(Format("{} rows of {}, nulls {}", size.rows, ToString(*type),
                        static_cast<int>(size.nulls)));
    ReadSet reads(TestMemory(), Reuse::kLater);
    ASSERT_EQ(layout->Describe(reads).count, size.rows);

    Random random(size.rows);
    const std::vector<std::string> expected = PrintRows(built.rows);
    const auto predicates =
        size.rows == 0 ? std::vector<Predicate>() : Predicates(built.rows, random);
    for (const std::vector<uint32_t>& offsets : Selections(size.rows, random)) {
      const Rows rows(0, offsets);
      SCOPED_TRACE(Format("{} from {} to {}", rows.size(), rows.bounds().begin, rows.bounds().end));
      CheckRead(reads, node, rows, type, expected);
      if (OtherLayout(type) != type) CheckRead(reads, node, rows, OtherLayout(type), expected);
      const Array read = ReadArray(reads, node, rows, type);
      if (type->number() && !type->is_decimal()) CheckVisit(reads, node, rows, read);
      for (const Predicate& predicate : predicates) CheckTest(reads, node, rows, read, predicate);
      if (HasFailure()) return;
    }
  }
}

bool HasOnlyUtf8(const Array& array) {
  for (uint64_t row = 0; array.type->is_utf8() && row < array.length; ++row) {
    if (array.IsValid(row) && !IsUtf8(AsBytes(array.BytesAt(row)))) return false;
  }
  return std::ranges::all_of(array.children, HasOnlyUtf8);
}

// These files have no checksums, so only the decoders stand between a flip and the result.
TEST_P(Conformance, DamageGivesAnErrorOrASoundArray) {
  const Built built(GetParam(), {130, Nulls::kSome});
  const Region segment = OpenBytes(built.file)->footer().segments.back();
  Context context;
  context.set_memory_limit(64 << 20);
  Random random(1);
  const auto predicates = Predicates(built.rows, random);
  const std::vector<uint32_t> some{0, 7, 64, 129};
  for (int flip = 0; flip < 100; ++flip) {
    // Half of the flips are near the end of the segment, in its tree.
    const uint64_t reach = flip % 2 == 0 ? segment.size : std::min<uint64_t>(segment.size, 300);
    const uint64_t byte = segment.offset + segment.size - 1 - random() % reach;
    std::string file = built.file;
    file[byte] = static_cast<char>(file[byte] ^ 1 << random() % 8);
    const auto reader = OpenBytes(file, context);
    const NodePtr node = reader->ColumnLayout(0)->node();
    ReadSet reads(context.memory(), Reuse::kSoon);
    for (const Rows& rows : {Rows(node->all_rows()), Rows(0, some)}) {
      try {
        Bitmap matches(context.memory());
        node->Test(reads, predicates[random() % predicates.size()], rows, matches);
        const Array read = ReadArray(reads, *node, rows);
        ASSERT_TRUE(matches.size() == rows.size() && read.length == rows.size() && IsSound(read) &&
                    HasOnlyUtf8(read))
            << "flip " << flip;
      } catch (const Error& error) {
        ASSERT_TRUE(error.code() == ErrorCode::kCorrupt ||
                    error.code() == ErrorCode::kUnsupported || error.code() == ErrorCode::kLimit)
            << error.what();
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Every, Conformance, testing::ValuesIn(AllCases()),
                         [](const auto& test) { return std::string(test.param.name); });

// With WIMBLE_CASES_FOLDER set it also leaves the files there, for vortex-data to read.
TEST(Cases, CoverEveryEncoding) {
  const char* folder = std::getenv("WIMBLE_CASES_FOLDER");  // NOLINT(concurrency-mt-unsafe)
  std::set<std::string> roots;
  for (const Case& one : AllCases()) {
    for (const Size size : {Size{1100, Nulls::kForbidden}, Size{2100, Nulls::kSome}}) {
      const Built built(one, size);
      const auto reader = OpenBytes(built.file);
      ReadSet reads(TestMemory(), Reuse::kSoon);
      const Outline outline = reader->ColumnLayout(0)->Describe(reads);
      if (outline.id == "vortex.flat") roots.emplace(outline.children[0].id);
      if (folder != nullptr)
        std::ofstream(Format("{}/{}-{}.vortex", folder, one.name, size.rows)) << built.file;
    }
  }
  for (const std::string_view id : EncodingIds()) {
    EXPECT_TRUE(roots.contains(std::string(id))) << id << " is at the root of no case";
  }
}

}  // namespace
}  // namespace wimble::vortex
