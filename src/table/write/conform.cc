#include "table/write/conform.h"

#include <algorithm>
#include <unordered_map>

#include "array/builder.h"
#include "array/convert.h"
#include "table/blob/blob_fields.h"
#include "table/fields.h"
#include "table/write/data_file_writer.h"
#include "write/chunker.h"

namespace wimble::table {
namespace {

// The table's blobs may lack position and size.
TypePtr TypeWithWholeBlobs(const FieldList& fields) {
  if (!HasBlobs(fields)) return fields.ToArrow().type;
  const auto complete = [](SchemaField& field) {
    if (IsBlobV2(field)) field.arrow.type = BlobValueType();
    return true;
  };
  return EditFields(fields, complete).ToArrow().type;
}

}  // namespace

Conformer::Conformer(const Schema& incoming, const FieldList& table, MissingColumns missing)
    : fields_{.metadata = table.metadata} {
  const std::vector<Field>& columns = incoming.type->children;
  std::unordered_map<std::string_view, size_t> unmatched;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!unmatched.emplace(columns[i].name, i).second) {
      throw InvalidArgumentError("the data has two columns named '{}'", columns[i].name);
    }
  }
  const SchemaField* lacking = nullptr;
  for (const SchemaField& field : table.fields) {
    Step step;
    if (const auto found = unmatched.extract(field.arrow.name)) {
      step.source = found.mapped();
    } else {
      if (missing != MissingColumns::kPartial && !field.arrow.nullable) lacking = &field;
      if (missing != MissingColumns::kFill) continue;
    }
    const Field nulls{.type = MakeType(TypeId::kNull)};
    step.fitting =
        WithErrorContext([&] { return Format("column '{}'", field.arrow.name); },
                         [&] {
                           return PlanFitting(step.source ? columns[*step.source] : nulls,
                                              field.arrow, Leeway::kLossless);
                         });
    fields_.fields.push_back(field);
    steps_.push_back(std::move(step));
  }
  for (const Field& column : columns) {
    if (!unmatched.contains(column.name)) continue;
    throw InvalidArgumentError("the data has the column '{}', which the table lacks", column.name);
  }
  if (lacking != nullptr) {
    throw InvalidArgumentError("the data lacks the column '{}', which is not nullable",
                               lacking->arrow.name);
  }
  type_ = TypeWithWholeBlobs(fields_);
}

Array Conformer::Apply(const Array& batch, Memory& memory) const {
  const Array nulls{.type = MakeType(TypeId::kNull), .length = batch.length};
  Array rows{.type = type_, .length = batch.length};
  rows.children.reserve(steps_.size());
  for (const auto& step : steps_) {
    const Field& field = type_->children[rows.children.size()];
    const Array& values = step.source ? batch.children[*step.source] : nulls;
    rows.children.push_back(WithErrorContext(
        [&] { return Format("column '{}'", field.name); },
        [&] { return Convert(Fit(step.fitting, values, memory), field.type, memory); }));
  }
  return rows;
}

void Conformer::ApplyInPieces(const Array& batch, Memory& memory,
                              FunctionRef<void(const Array&)> take) const {
  // What needs no copy stays whole.
  const bool is_copied = std::ranges::any_of(steps_, [&](const Step& step) {
    const Type& wanted = *type_->children[&step - steps_.data()].type;
    return step.fitting || !step.source || !SameType(*batch.children[*step.source].type, wanted);
  });
  const uint64_t most = is_copied ? kStripeRows : batch.length;
  for (uint64_t first = 0; first < batch.length; first += most) {
    TakeInPieces(Slice(batch, first, std::min(most, batch.length - first), memory), memory,
                 [&](const Array& piece, uint64_t /*first*/) { take(Apply(piece, memory)); });
  }
}

}  // namespace wimble::table
