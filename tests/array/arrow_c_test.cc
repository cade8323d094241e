#include "array/arrow_c.h"

#include <cerrno>
#include <deque>
#include <functional>
#include <thread>

#include "array/arrow_abi.h"
#include "support/arrays.h"

namespace wimble {
namespace {

using enum TypeId;

// Exports the array, lets `alter` play the part of another producer, and imports the result.
Array Reimport(const Array& array, const std::function<void(ArrowArray&)>& alter = nullptr) {
  ArrowArray exported;
  ExportArray(array, &exported);
  if (alter) alter(exported);
  return ImportArray(&exported, array.type, TestMemory());
}

void Narrow(ArrowArray& array, int64_t offset, int64_t length) {
  array.offset = offset;
  array.length = length;
  array.null_count = -1;
}

void MarkReleased(ArrowSchema* schema) { schema->release = nullptr; }

TypePtr ImportFormat(const char* format) {
  ArrowSchema schema{.format = format, .release = MarkReleased};
  return ImportField(&schema).type;
}

Array RunArray(const std::vector<std::optional<int16_t>>& ends, uint64_t length) {
  Array runs = StructArray(
      {{"run_ends", NumberArray<int16_t>(ends)}, {"values", TextArray({"a", "b", "c"})}});
  runs.type = MakeType({.id = kRunEnd, .children = runs.type->children});
  runs.length = length;
  return runs;
}

TEST(ArrowSchemaTest, ReadsAndWritesTheStandardFormats) {
  const std::pair<const char*, const char*> kCases[] = {{"n", "null"},
                                                        {"c", "int8"},
                                                        {"L", "uint64"},
                                                        {"e", "halffloat"},
                                                        {"vu", "string_view"},
                                                        {"Z", "large_binary"},
                                                        {"d:15,2", "decimal128(15, 2)"},
                                                        {"d:9,-3,32", "decimal32(9, -3)"},
                                                        {"d:76,0,256", "decimal256(76, 0)"},
                                                        {"w:0", "fixed_size_binary[0]"},
                                                        {"tdD", "date32[day]"},
                                                        {"ttm", "time32[ms]"},
                                                        {"ttu", "time64[us]"},
                                                        {"tss:", "timestamp[s]"},
                                                        {"tsn:+01:00", "timestamp[ns, tz=+01:00]"},
                                                        {"tDn", "duration[ns]"},
                                                        {"tin", "month_day_nano_interval"},
                                                        {"+s", "struct<>"}};
  for (const auto& [format, name] : kCases) {
    EXPECT_EQ(ToString(*ImportFormat(format)), name);
    EXPECT_EQ(ArrowFormat(*ImportFormat(format)), format);
  }
}

TEST(ArrowSchemaTest, RefusesBadFormats) {
  for (const char* format :
       {"", "q", "ii", "d:", "d:5", "d:0,0", "d:39,0", "d:5,2,17", "d:5,2,", "w:-1",
        "w:99999999999", "ts", "tss", "ttsx", "+l", "+m", "+r", "+w:2"}) {
    EXPECT_THROW(ImportFormat(format), InvalidArgumentError) << format;
  }
  EXPECT_THROW(ImportFormat(nullptr), InvalidArgumentError);
  EXPECT_THROW(ImportFormat("+ud:0,1"), UnsupportedError);
}

TEST(ArrowSchemaTest, StopsAtTheDepthLimit) {
  ArrowSchema endless{.format = "+l", .n_children = 1, .release = MarkReleased};
  ArrowSchema* child = &endless;
  endless.children = &child;
  ArrowSchema root = endless;
  EXPECT_THROW(ImportField(&root), LimitError);
  EXPECT_EQ(root.release, nullptr);
}

TEST(ArrowSchemaTest, RoundTripsAnyField) {
  Random random(1);
  for (int i = 0; i < 500; ++i) {
    const Field field{"naïve", RandomType(random), i % 2 == 0, {{"k", {"\0v", 2}}, {"k", ""}}};
    ArrowSchema exported;
    ExportField(field, &exported);
    const Field back = ImportField(&exported);
    EXPECT_TRUE(SameType(*back.type, *field.type)) << ToString(*field.type);
    EXPECT_EQ(std::tie(back.name, back.nullable, back.metadata),
              std::tie(field.name, field.nullable, field.metadata));
  }
}

TEST(ArrowImportTest, TakesAnySliceOfAnyType) {
  for (int seed = 0; seed < 1500; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const TypePtr type = RandomType(random);
    const Array array = RandomArray(random, type, random() % 90);
    const std::vector<std::string> rows = PrintRows(array);
    const int64_t offset = random() % (array.length + 1);
    const int64_t length = random() % (array.length - offset + 1);
    const Array slice = Reimport(array, [&](ArrowArray& out) { Narrow(out, offset, length); });
    ASSERT_TRUE(IsSound(slice));
    ASSERT_EQ(PrintRows(slice), std::vector(rows.begin() + offset, rows.begin() + offset + length));
  }
}

TEST(ArrowImportTest, AddsTheOffsetsOfEachLevel) {
  const Array bits = BoolArray({true, true, true, false, std::nullopt, true, false});
  const Array slice =
      Reimport(ListArray({0, 1, 3}, StructArray({{"a", bits}})), [](ArrowArray& out) {
        Narrow(out, 1, 1);
        Narrow(*out.children[0], 1, 3);
        Narrow(*out.children[0]->children[0], 2, 5);
      });
  EXPECT_EQ(Print(slice), "[[{null}, {true}]]");
}

TEST(ArrowImportTest, BorrowsAlignedBuffersAndCopiesOthers) {
  const Array numbers = NumberArray<int64_t>({1, 2});
  EXPECT_EQ(Reimport(numbers).values.data(), numbers.values.data());

  alignas(8) const uint8_t bytes[17] = {0, 7, 0, 0, 0, 0, 0, 0, 0, 9};
  const Array moved = Reimport(numbers, [&](ArrowArray& out) { out.buffers[1] = bytes + 1; });
  EXPECT_TRUE(IsSound(moved));
  EXPECT_EQ(Print(moved), "[7, 9]");
}

TEST(ArrowImportTest, EmptyArraysNeedNoBuffers) {
  const std::function<void(ArrowArray&)> strip = [&](ArrowArray& out) {
    out.length = 0;
    std::fill_n(out.buffers, out.n_buffers, nullptr);
    if (out.n_buffers > 3) out.n_buffers = 3;
    for (int64_t i = 0; i < out.n_children; ++i) strip(*out.children[i]);
    if (out.dictionary != nullptr) strip(*out.dictionary);
  };
  Random random(2);
  for (int i = 0; i < 300; ++i) {
    const Array empty = Reimport(RandomArray(random, RandomType(random), 0), strip);
    ASSERT_EQ(empty.length, 0);
    ASSERT_TRUE(IsSound(empty));
  }
}

TEST(ArrowImportTest, MendsViewsUnderNullsAndRefusesOthers) {
  const Array text = TextArray({"a string too long to inline", "short"}, kStringView);
  text.values.Mutable<StringView>()[0].buffer = 5;
  const Array lists{MakeListType(kListView, {"item", MakeType(kInt8)}),
                    2,
                    {},
                    IntegersOf({-4, 1}, 4),
                    {IntegersOf({5, 1}, 4)},
                    {NumberArray<int8_t>({1, 2})}};
  for (const Array& array : {text, lists}) {
    EXPECT_THROW(Reimport(array), InvalidArgumentError);
    const Array mended = Reimport(WithValidity(array, {false, true}));
    EXPECT_TRUE(IsSound(mended));
    EXPECT_EQ(PrintRow(mended, 1), PrintRow(array, 1));
  }
}

TEST(ArrowImportTest, RefusesWhatWouldLeadOutOfBounds) {
  const Array three = NumberArray<int32_t>({1, std::nullopt, 3});
  for (const Array& array :
       {ListArray({0, 2, 1}, three), ListArray({-1, 2}, three), ListArray({0, 4}, three),
        DictionaryArray(NumberArray<int8_t>({3}), three),
        DictionaryArray(NumberArray<int8_t>({-1}), three), RunArray({1, 1, 4}, 4),
        RunArray({1, 2, 3}, 4), RunArray({1, std::nullopt, 4}, 4), RunArray({1, 2, 3, 4}, 4)}) {
    EXPECT_THROW(Reimport(array), InvalidArgumentError) << ToString(*array.type);
  }
  const std::function<void(ArrowArray&)> kFaults[] = {
      [](ArrowArray& out) { out.length = -1; },
      [](ArrowArray& out) { out.offset = INT64_MAX; },
      [](ArrowArray& out) { out.offset = 1; },
      [](ArrowArray& out) { out.children[0]->n_buffers = 1; },
      [](ArrowArray& out) { out.children[0]->buffers[0] = nullptr; },
      [](ArrowArray& out) { out.children[0]->buffers[1] = nullptr; },
      [](ArrowArray& out) { out.children[0]->release(out.children[0]); }};
  for (const auto& fault : kFaults) {
    EXPECT_THROW(Reimport(StructArray({{"a", three}}), fault), InvalidArgumentError);
  }
}

TEST(ArrowExportTest, AMovedChildOutlivesItsParentAndPinsNoSibling) {
  Array batch = StructArray({{"a", TextArray({"kept"})}, {"b", NumberArray<int8_t>({1})}});
  const TypePtr type = batch.children[0].type;
  auto sibling = std::make_shared<BufferOwner>();
  batch.children[1].values = Buffer(sibling, "x", 1);
  ArrowArray parent;
  ExportArray(std::move(batch), &parent);
  ArrowOwner child(parent.children[0]);
  std::thread([&] { parent.release(&parent); }).join();
  EXPECT_EQ(parent.release, nullptr);
  EXPECT_EQ(sibling.use_count(), 1);
  EXPECT_EQ(Print(ImportArray(child.get(), type, TestMemory())), R"(["kept"])");
}

TEST(ArrowExportTest, LeavesTheBudgetAndGivesNoNullDataPointer) {
  const auto memory = std::make_shared<Memory>(MakeBufferPool());
  ArrowOwner<ArrowArray> full;
  ExportArray({MakeType(kInt8), 100, {}, memory->AllocateZeroed(100)}, full.get());
  EXPECT_EQ(memory->used(), 0);

  ArrowOwner<ArrowArray> empty;
  ExportArray({MakeType(kStringView)}, empty.get());
  ASSERT_EQ(empty->n_buffers, 3);
  EXPECT_NE(empty->buffers[1], nullptr);
  EXPECT_NE(empty->buffers[2], nullptr);
}

class ScriptedReader final : public BatchReader {
 public:
  ScriptedReader(std::deque<Array> batches, std::function<void()> at_end)
      : schema_{"", batches[0].type}, batches_(std::move(batches)), at_end_(std::move(at_end)) {}

  const Schema& schema() const override { return schema_; }
  std::optional<Array> Next() override {
    if (batches_.empty()) {
      if (at_end_) std::exchange(at_end_, nullptr)();
      return std::nullopt;
    }
    Array batch = batches_.front();
    batches_.pop_front();
    return batch;
  }

 private:
  Schema schema_;
  std::deque<Array> batches_;
  std::function<void()> at_end_;
};

ArrowOwner<ArrowArrayStream> StreamOf(std::deque<Array> batches,
                                      const std::function<void()>& at_end = nullptr) {
  ArrowOwner<ArrowArrayStream> stream;
  ExportStream(std::make_unique<ScriptedReader>(std::move(batches), at_end), stream.get());
  return stream;
}

std::unique_ptr<BatchReader> Import(ArrowOwner<ArrowArrayStream> stream) {
  return ImportStream(stream.get(), TestMemory().shared_from_this());
}

Array SmallBatch() { return StructArray({{"a", NumberArray<int32_t>({1, 2})}}); }

TEST(ArrowStreamTest, PassesBatchesThatOutliveIt) {
  auto reader = Import(StreamOf({SmallBatch(), SmallBatch()}));
  EXPECT_FALSE(reader->schema().nullable);
  const std::optional<Array> first = reader->Next();
  EXPECT_TRUE(reader->Next());
  EXPECT_FALSE(reader->Next());
  EXPECT_FALSE(reader->Next());
  reader.reset();
  EXPECT_EQ(Print(first.value()), "[{1}, {2}]");
}

TEST(ArrowStreamTest, RefusesNullRowsAndOtherTypes) {
  EXPECT_THROW(Import(StreamOf({WithValidity(SmallBatch(), {true, false})}))->Next(),
               InvalidArgumentError);
  EXPECT_THROW(Import(StreamOf({BoolArray({true})})), InvalidArgumentError);
  EXPECT_THROW(Import({}), InvalidArgumentError);
}

TEST(ArrowStreamTest, AFailureKeepsItsKindAndMessageAndRepeats) {
  const auto reader = Import(StreamOf({SmallBatch()}, [] { throw CorruptError("torn page"); }));
  reader->Next();
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      reader->Next();
      ADD_FAILURE();
    } catch (const CorruptError& error) {
      EXPECT_STREQ(error.what(), "the input stream failed: torn page");
    }
  }
}

TEST(ArrowStreamTest, TurnsAnyExceptionIntoAnErrno) {
  const std::pair<std::function<void()>, int> kCases[] = {
      {[] { throw CancelledError("stopped"); }, ECANCELED},
      {[] { throw std::bad_alloc(); }, ENOMEM},
      {[] { throw std::runtime_error("odd"); }, EIO},
      {[] { throw 7; }, EIO}};
  for (const auto& [fail, status] : kCases) {
    auto stream = StreamOf({SmallBatch()}, fail);
    ArrowOwner<ArrowArray> first;
    ArrowOwner<ArrowArray> second;
    EXPECT_EQ(stream->get_next(stream.get(), first.get()), 0);
    EXPECT_EQ(stream->get_next(stream.get(), second.get()), status);
    EXPECT_STRNE(stream->get_last_error(stream.get()), "");
  }
}

}  // namespace
}  // namespace wimble
