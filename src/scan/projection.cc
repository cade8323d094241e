#include "scan/projection.h"

#include <numeric>
#include <unordered_map>

#include "array/convert.h"

namespace wimble {
namespace {

// Finds a struct's fields by name in constant time, however many there are.
class FieldFinder {
 public:
  explicit FieldFinder(const Type& type) {
    for (size_t i = 0; i < type.children.size(); ++i) positions_.emplace(type.children[i].name, i);
  }

  std::optional<size_t> Find(std::string_view name) const {
    const auto found = positions_.find(name);
    return found == positions_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::unordered_map<std::string_view, size_t> positions_;
};

// Convert pairs the fields of structs by position, which must not rename them. A map's key and
// value go by any names.
bool SameFieldNames(const Type& a, const Type& b, bool are_entries = false) {
  const bool named = a.id == TypeId::kStruct && b.id == TypeId::kStruct && !are_entries;
  for (size_t i = 0; i < std::min(a.children.size(), b.children.size()); ++i) {
    if (named && a.children[i].name != b.children[i].name) return false;
    const bool of_maps = a.id == TypeId::kMap && b.id == TypeId::kMap;
    if (!SameFieldNames(*a.children[i].type, *b.children[i].type, of_maps)) return false;
  }
  return true;
}

void CheckNamesAreKnown(const Type& layouts, const Type& outputs, const Type& source) {
  if (layouts.children.empty()) return;
  const FieldFinder in_outputs(outputs);
  const FieldFinder in_source(source);
  for (const Field& field : layouts.children) {
    if (!in_outputs.Find(field.name) && !in_source.Find(field.name)) {
      throw InvalidArgumentError("schema: there is no column '{}'", field.name);
    }
  }
}

// An output column before its layout is settled: a field of the source, or else a program.
struct Wanted {
  Field field;
  FieldPath path;
  ProgramPtr program;
};

std::vector<Wanted> ResolveColumns(const ScanOptions& options, const Schema& source,
                                   const InputList& inputs, Memory& memory) {
  std::vector<Wanted> wanted;
  if (!options.columns) {
    for (const Field& field : source.type->children) wanted.push_back({field, {wanted.size()}});
    return wanted;
  }
  const FieldFinder columns(*source.type);
  for (const auto& [name, expression] : *options.columns) {
    Wanted& column = wanted.emplace_back();
    if (const auto position = expression ? std::nullopt : columns.Find(name)) {
      column.path = {*position};
    } else {
      column.program = Bind(*(expression ? expression : ColumnReference(name)), source, memory);
      if (column.program->is_reference())
        column.path = std::exchange(column.program, {})->inputs()[0];
    }
    column.field =
        column.program ? Field{.type = column.program->type()} : inputs.FieldAt(column.path);
    column.field.name = name;
  }
  return wanted;
}

}  // namespace

Projection::Projection(const ScanOptions& options, const Schema& source, InputList& inputs,
                       Memory& memory) {
  const Type no_fields;
  const Type& layouts = options.schema ? *options.schema->type : no_fields;
  const FieldFinder layout_finder(layouts);
  std::vector<Field> fields;
  size_t input_count = 0;
  for (Wanted& column : ResolveColumns(options, source, inputs, memory)) {
    Output& output = outputs_.emplace_back(Output{{}, std::move(column.program), column.path});
    if (const auto position = layout_finder.Find(column.field.name)) {
      const Field& asked = layouts.children[*position];
      if (!CanConvert(*column.field.type, *asked.type) ||
          !SameFieldNames(*PlainType(column.field.type), *PlainType(asked.type))) {
        throw InvalidArgumentError("schema: column '{}' is {}, which cannot be read as {}",
                                   asked.name, ToString(*column.field.type), ToString(*asked.type));
      }
      output.must_be_valid = column.field.nullable && !asked.nullable;
      // The same type keeps its dictionaries' categories, which a caller's schema cannot carry.
      const TypePtr own = std::exchange(column.field, asked).type;
      if (own->id == TypeId::kDictionary && SameType(*own, *asked.type)) column.field.type = own;
    }
    output.inputs = output.program
                        ? inputs.UseAll(*output.program)
                        : std::vector{inputs.Use(column.path, PlainType(column.field.type))};
    for (const size_t index : output.inputs) input_count = std::max(input_count, index + 1);
    fields.push_back(std::move(column.field));
  }
  const bool has_metadata = options.schema && !options.schema->metadata.empty();
  schema_ =
      MakeSchema(std::move(fields), has_metadata ? options.schema->metadata : source.metadata);
  CheckNamesAreKnown(layouts, *schema_.type, *source.type);
  inputs_.resize(input_count);
  std::iota(inputs_.begin(), inputs_.end(), 0);
}

TypePtr Projection::WithCategories(const TypePtr& type, const FieldPath& path,
                                   const std::map<size_t, TypePtr>& categories) {
  const auto found = path.empty() ? categories.end() : categories.find(path[0]);
  if (found == categories.end()) return type;
  const TypePtr* own = &found->second;
  for (const size_t index : std::span(path).subspan(1)) {
    if ((*own)->id != TypeId::kStruct) return type;
    own = &(*own)->children[index].type;
  }
  return SameType(**own, *type) ? *own : type;
}

Array Projection::Assemble(std::span<const Array> values, uint64_t length,
                           const std::map<size_t, TypePtr>& categories, Memory& memory,
                           FunctionRef<void()> check_stop) const {
  Array batch{.type = schema_.type, .length = length};
  batch.children.reserve(outputs_.size());
  for (const Output& output : outputs_) {
    const Field& field = schema_.type->children[batch.children.size()];
    if (output.program) check_stop();
    WithErrorContext(
        [&] { return Format("column '{}'", field.name); },
        [&] {
          if (output.program) {
            std::vector<Array> arguments;
            for (const size_t index : output.inputs) arguments.push_back(values[index]);
            batch.children.push_back(output.program->Run(arguments, length, memory));
          } else {
            batch.children.push_back(values[output.inputs[0]]);
          }
          Array& column = batch.children.back();
          if (output.must_be_valid && column.CountNulls() != 0) {
            throw InvalidArgumentError("it has nulls, but the schema asked for allows none");
          }
          const TypePtr type = WithCategories(field.type, output.path, categories);
          if (column.type != type) column = Convert(column, type, memory);
        });
  }
  return batch;
}

}  // namespace wimble
