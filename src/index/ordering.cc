#include "index/ordering.h"

#include <cmath>

#include "array/predicate.h"
#include "query/sort.h"

namespace wimble::index {
namespace {

class MappedEntries final : public BatchReader {
 public:
  MappedEntries(std::unique_ptr<BatchReader> input, const TypePtr& type, EntryMap map)
      : input_(std::move(input)),
        schema_(MakeSchema({{"value", type}, input_->schema().type->children[1]})),
        map_(std::move(map)) {}

  const Schema& schema() const override { return schema_; }

  std::optional<Array> Next() override {
    std::optional<Array> batch = input_->Next();
    if (!batch) return batch;
    std::vector<Array> columns = map_(std::move(batch->children));
    const uint64_t length = columns[0].length;
    return Array{.type = schema_.type, .length = length, .children = std::move(columns)};
  }

 private:
  std::unique_ptr<BatchReader> input_;
  Schema schema_;
  EntryMap map_;
};

// From floats to integers that sort in their total order, or back.
Array FlipFloats(Array array, const TypePtr& to, Memory& memory) {
  VisitUnsigned(to->width(), [&]<class U>(U) {
    using Signed = std::make_signed_t<U>;
    Vec<Signed> flipped(memory, array.length);
    std::transform(array.values.As<Signed>(), array.values.As<Signed>() + array.length,
                   flipped.data(), FlipToTotalOrder<Signed>);
    array.values = flipped.Finish();
  });
  array.type = to;
  return array;
}

}  // namespace

bool IsOrdered(const Type& type) {
  return type.id == TypeId::kBool || type.id == TypeId::kFixedSizeBinary || type.is_text() ||
         type.number();
}

Bitmap NanRows(const Array& array, Memory& memory) {
  if (!array.type->is_float()) return {memory, array.length, false};
  Bitmap nans(memory);
  Evaluate({.type = array.type, .test = FloatRange{INFINITY, -INFINITY, true}}, array, nans,
           memory);
  return nans;
}

std::unique_ptr<BatchReader> MapEntries(std::unique_ptr<BatchReader> entries, const TypePtr& type,
                                        EntryMap map) {
  return std::make_unique<MappedEntries>(std::move(entries), type, std::move(map));
}

void SortEntries(std::unique_ptr<BatchReader> entries, const BuildOptions& options,
                 FunctionRef<void(const Array& values, const Array& addresses)> visit) {
  Memory& memory = options.context->memory();
  const TypePtr type = ValueType(*entries);
  if (type->is_float()) {
    const TypePtr& integers = MakeNumberType({NumberKind::kSigned, type->number()->width});
    entries = MapEntries(std::move(entries), integers, [&](std::vector<Array> columns) {
      columns[0] = FlipFloats(std::move(columns[0]), integers, memory);
      return columns;
    });
  }
  const auto sorted = Sort(options.context, std::move(entries),
                           {.keys = {{.nulls_first = true}}, .stop = options.stop});
  while (std::optional<Array> batch = sorted->Next()) {
    options.stop->Poll();
    Array& values = batch->children[0];
    if (type->is_float()) values = FlipFloats(std::move(values), type, memory);
    if (batch->length != 0) visit(values, batch->children[1]);
  }
}

}  // namespace wimble::index
