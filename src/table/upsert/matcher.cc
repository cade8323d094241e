#include "table/upsert/matcher.h"

#include <algorithm>

#include "array/convert.h"
#include "array/weight.h"
#include "base/task_queue.h"
#include "expr/syntax.h"
#include "query/key_table.h"
#include "table/deletions.h"

namespace wimble::table {
namespace {

using Side = PairCondition::Side;

// Up to this many keys, a scan tests for each with vector code, and skips zones that have none.
constexpr uint64_t kFewKeys = 16;
// Looking a key up in an index costs about as much as scanning this many.
constexpr uint64_t kRowsPerLookup = 1000;
constexpr uint64_t kMostListedKeys = 50'000;
constexpr uint64_t kLargestPartBytes = uint64_t{1} << 30;

ExpressionPtr KeyLiteral(const Array& keys, uint64_t row) {
  return MakeExpression({.kind = Expression::Kind::kLiteral, .literal = ScalarAt(keys, row)});
}

ExpressionPtr KeyTest(std::string function, const JoinKey& key, std::vector<ExpressionPtr> values) {
  values.insert(values.begin(), ColumnReference(key.column().arrow.name));
  return MakeExpression({.kind = Expression::Kind::kCall,
                         .name = std::move(function),
                         .arguments = std::move(values)});
}

// Whether a filter on the key's column compares exactly as the join does.
bool CanFilter(const JoinKey& key, const Array& values) {
  const Type& type = *values.type;
  return &key.column() == &key.field() && values.CountNulls() < values.length &&
         (type.is_integer() || type.is_text() || type.is_decimal() || type.id == TypeId::kDate32 ||
          type.id == TypeId::kTimestamp || type.id == TypeId::kFixedSizeBinary);
}

// Lets the scan skip zones when the keys lie close together, as recent ones do.
ExpressionPtr KeyBounds(const JoinKey& key, const Array& values) {
  const std::optional<NumberType> number = values.type->number();
  if (!CanFilter(key, values) || !number || number->width > sizeof(uint64_t)) return nullptr;
  std::optional<uint64_t> least;
  std::optional<uint64_t> greatest;
  VisitInteger(*number, [&]<class T>(T) {
    const T* numbers = values.values.As<T>();
    for (uint64_t row = 0; row < values.length; ++row) {
      if (!values.IsValid(row)) continue;
      if (!least || numbers[row] < numbers[*least]) least = row;
      if (!greatest || numbers[row] > numbers[*greatest]) greatest = row;
    }
  });
  return KeyTest("BETWEEN", key,
                 {KeyLiteral(values, least.value()), KeyLiteral(values, greatest.value())});
}

const Array& ColumnNamed(const Array& batch, std::string_view name) {
  return batch.children[batch.type->FindChild(name).value()];
}

// The table's columns as a condition sees them.
Schema TestedSchema(const Table& table) {
  std::vector<Field> columns = ResultSchema(table).type->children;
  for (const std::string_view name : {kRowIdColumn, kRowAddressColumn}) {
    columns.push_back({std::string(name), MakeType(TypeId::kUInt64)});
  }
  return MakeSchema(std::move(columns));
}

}  // namespace

Matcher::Matcher(const Table& table, const Schema& source, const UpsertOptions& options)
    : table_(table.shared_from_this()),
      use_index_(options.use_index),
      keys_(FindJoinKeys(table.fields(), options.keys)),
      scanned_{{std::string(kRowAddressColumn)}} {
  std::vector<Field> key_columns;
  for (const JoinKey& key : keys_) {
    const std::string& name = key.column().arrow.name;
    const auto position = source.type->FindChild(name);
    if (!position) throw InvalidArgumentError("the source lacks the key column '{}'", name);
    scanned_keys_.push_back(ScanColumn(name));
    if (scanned_.size() > key_columns.size() + 1) {
      key_columns.push_back(source.type->children[*position]);
    }
  }
  key_schema_ = MakeSchema(std::move(key_columns));
  key_conformer_.emplace(key_schema_, table.fields(), MissingColumns::kPartial);

  if (options.when_matched != WhenMatched::kUpdate || !options.update_if) return;
  condition_.emplace(*options.update_if, source, TestedSchema(table), table.memory());
  for (const PairCondition::Input& input : condition_->inputs()) {
    scanned_inputs_.push_back(input.side == Side::kTarget ? ScanColumn(input.column) : 0);
  }
}

size_t Matcher::ScanColumn(const std::string& name) {
  const size_t position = std::ranges::find(scanned_, name, &OutputColumn::name) - scanned_.begin();
  if (position == scanned_.size()) scanned_.push_back({name});
  return position;
}

std::vector<Array> Matcher::KeysOf(const Array& batch) const {
  Array columns{.type = key_schema_.type, .length = batch.length};
  for (const Field& field : key_schema_.type->children) {
    columns.children.push_back(ColumnNamed(batch, field.name));
  }
  columns = key_conformer_->Apply(columns, table_->memory());
  std::vector<Array> values;
  for (const JoinKey& key : keys_) {
    values.push_back(key.Extract(ColumnNamed(columns, key.column().arrow.name), table_->memory()));
  }
  return values;
}

std::optional<SourcePart> Matcher::ReadPart(BatchReader& source, const StopToken& stop) const {
  Memory& memory = table_->memory();
  const uint64_t budget = std::min(memory.limit() / 8, kLargestPartBytes);
  std::vector<std::unique_ptr<Builder>> builders;
  for (uint64_t size = 0; size < budget;) {
    stop.Poll();
    const std::optional<Array> batch = source.Next();
    if (!batch) break;
    std::vector<Array> columns = KeysOf(*batch);
    for (size_t i = 0; i < scanned_inputs_.size(); ++i) {
      const PairCondition::Input& input = condition_->inputs()[i];
      columns.push_back(input.side == Side::kSource
                            ? ColumnNamed(*batch, input.column)
                            : MakeNulls(MakeType(TypeId::kNull), 0, memory));
    }
    size += batch->length * KeyTable::kBytesPerRow;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (builders.size() == i) builders.push_back(MakeBuilder(columns[i].type, memory));
      builders[i]->Append(columns[i]);
      size += WeightOf(columns[i]);
    }
  }
  if (builders.empty()) return std::nullopt;
  SourcePart part;
  for (size_t i = 0; i < builders.size(); ++i) {
    (i < keys_.size() ? part.keys : part.tested).push_back(builders[i]->Finish());
  }
  return part;
}

const IndexEntry* Matcher::FindIndex(const JoinKey& key) const {
  if (!use_index_) return nullptr;
  for (const IndexEntry& index : table_->manifest().indexes) {
    if (!index.fields.empty() && index.fields[0] == key.field().id &&
        (index.Kind() == "btree" || index.Kind() == "bitmap")) {
      return &index;
    }
  }
  return nullptr;
}

// A filter that lists the part's keys, if that is quicker than probing with all of the table's.
ExpressionPtr Matcher::ListedKeys(const SourcePart& part) const {
  const uint64_t count = part.row_count();
  for (size_t i = 0; i < keys_.size() && count <= kMostListedKeys; ++i) {
    const Array& values = part.keys[i];
    if (!CanFilter(keys_[i], values)) continue;
    if (count > kFewKeys &&
        (FindIndex(keys_[i]) == nullptr || count > CountLiveRows(*table_) / kRowsPerLookup)) {
      continue;
    }
    std::vector<ExpressionPtr> literals;
    for (uint64_t row = 0; row < count; ++row) {
      if (values.IsValid(row)) literals.push_back(KeyLiteral(values, row));
    }
    return KeyTest("IN", keys_[i], std::move(literals));
  }
  return nullptr;
}

Matches Matcher::MatchBatch(const SourcePart& part, const KeyTable& hashed,
                            const Array& batch) const {
  Memory& memory = table_->memory();
  std::vector<Array> columns;
  for (size_t i = 0; i < keys_.size(); ++i) {
    columns.push_back(keys_[i].Extract(batch.children[scanned_keys_[i]], memory));
  }
  KeyTable::Pairs pairs = hashed.Match(columns);
  const size_t count = pairs.held.size();
  Vec<uint64_t> addresses(memory, count);
  for (size_t i = 0; i < count; ++i) {
    addresses[i] = batch.children[0].values.As<uint64_t>()[pairs.probed[i]];
  }
  if (!condition_ || count == 0) {
    return {std::move(pairs.held), std::move(addresses), {memory, count, true}};
  }
  columns.clear();
  for (size_t i = 0; i < scanned_inputs_.size(); ++i) {
    const Array& target = batch.children[scanned_inputs_[i]];
    columns.push_back(
        condition_->inputs()[i].side == Side::kSource
            ? Take(part.tested[i], pairs.held, memory)
            : Take(Convert(target, PlainType(target.type), memory), pairs.probed, memory));
  }
  Bitmap passes = condition_->Test(std::move(columns), count, memory);
  return {std::move(pairs.held), std::move(addresses), std::move(passes)};
}

void Matcher::Match(const SourcePart& part, const StopToken& stop,
                    FunctionRef<void(const Matches&)> visit) const {
  const KeyTable hashed(part.keys, table_->memory(), stop);
  const ExpressionPtr listed = ListedKeys(part);
  TableScanOptions options;
  options.columns = scanned_;
  options.filter = listed ? listed : KeyBounds(keys_[0], part.keys[0]);
  options.use_scalar_index = use_index_ && listed;
  const TableScanner scanner(table_, std::move(options));
  if (listed) {
    const auto batches = scanner.Read(RunUntil(stop));
    while (const std::optional<Array> batch = batches->Next()) {
      visit(MatchBatch(part, hashed, *batch));
    }
    return;
  }

  // Each thread probes with the keys that it has just decoded, while they are in its cache.
  const auto match_split = [&](RowRange split) {
    std::vector<Matches> found;
    const auto batches = scanner.Read({.row_range = split, .on_caller_only = true});
    while (const std::optional<Array> batch = batches->Next()) {
      stop.ThrowIfStopped();
      found.push_back(MatchBatch(part, hashed, *batch));
    }
    return found;
  };
  Context& context = table_->context();
  const std::vector<RowRange> splits = scanner.Splits(RunUntil(stop));
  OrderedResults<std::vector<Matches>> results(context, stop, context.threads());
  for (size_t next = 0; next < splits.size() || !results.empty();) {
    for (; next < splits.size() && results.size() < 4 * context.threads(); ++next) {
      results.Push([&, split = splits[next]] { return match_split(split); });
    }
    for (const Matches& matches : results.Pop()) visit(matches);
  }
}

std::string Matcher::DescribeKey(const SourcePart& part, uint32_t row) const {
  std::string text;
  for (size_t i = 0; i < keys_.size(); ++i) {
    text += Format("{}{} = {}", i == 0 ? "" : ", ", keys_[i].name(),
                   ToString(ScalarAt(part.keys[i], row)));
  }
  return text;
}

std::string Matcher::Explain() const {
  std::string text;
  for (const JoinKey& key : keys_) text += (text.empty() ? "  HashJoin: on=[" : ", ") + key.name();
  text += condition_ ? Format("], condition={}\n", condition_->ToString()) : "]\n";
  for (const OutputColumn& column : scanned_) {
    text += (&column == scanned_.data() ? "    Scan: columns=[" : ", ") + column.name;
  }
  text += "]\n";
  for (const JoinKey& key : keys_) {
    if (const IndexEntry* index = FindIndex(key)) {
      return text +
             Format("      ScalarIndexQuery: {}, for a source of up to {} rows\n", index->name,
                    std::clamp(CountLiveRows(*table_) / kRowsPerLookup, kFewKeys, kMostListedKeys));
    }
  }
  return text;
}

}  // namespace wimble::table
