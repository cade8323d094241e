#include "table/index/build.h"

#include "array/convert.h"
#include "base/protobuf.h"
#include "index/ordering.h"
#include "table/commit/apply.h"
#include "table/read/table_scanner.h"

namespace wimble::table {
namespace {

ExpressionPtr ReferenceTo(const FieldChain& field) {
  std::string sql;
  for (const SchemaField* step : field) {
    sql += sql.empty() ? "`" : ".`";
    for (const char letter : step->arrow.name) sql.append(letter == '`' ? 2 : 1, letter);
    sql += '`';
  }
  return ParseSql(sql);
}

std::unique_ptr<BatchReader> ReadEntries(const Table& table, const FieldChain& field,
                                         std::vector<FragmentEntry> fragments,
                                         const StopToken& stop) {
  TableScanOptions options;
  options.columns = {{"value", ReferenceTo(field)}};
  options.with_row_address = true;
  options.fragments = std::move(fragments);
  const TableScanner scanner(table.shared_from_this(), std::move(options));
  const TypePtr type = IndexedType(field);
  const auto make_plain = [type, &memory = table.memory()](std::vector<Array> columns) {
    columns[0] = Convert(columns[0], type, memory);
    return columns;
  };
  return index::MapEntries(scanner.Read(RunUntil(stop)), type, make_plain);
}

std::string DetailsOf(const SegmentRecipe& recipe) {
  if (recipe.kind != &index::kZoneMap) return {};
  // Its rows per zone, that appends need not prepare zones for it, and that it lists null rows.
  const uint64_t zone_rows = recipe.block_rows.value_or(recipe.kind->default_block_rows);
  return MessageWriter().Present(1, zone_rows).Present(2, 0).Present(3, 1).Finish();
}

}  // namespace

SegmentRecipe SegmentRecipe::Of(const IndexSegment& segment) {
  SegmentRecipe recipe{segment.entry().name, &segment.kind(), segment.field()};
  try {
    if (const auto opened = segment.Open()) recipe.block_rows = opened->block_rows();
  } catch (const CorruptError&) {  // NOLINT(bugprone-empty-catch): building again repairs it.
  }
  return recipe;
}

IndexEntry BuildSegment(Draft& draft, const SegmentRecipe& recipe,
                        std::vector<FragmentEntry> fragments, const StopToken& stop) {
  const Table& table = draft.table();
  const index::IndexKind& kind = *recipe.kind;
  Roaring covered;
  for (const FragmentEntry& fragment : fragments) covered.Add(fragment.id);
  IndexEntry entry{
      .uuid = recipe.uuid ? *recipe.uuid : Uuid::Random(),
      .fields = {recipe.field.back()->id},
      .name = recipe.name,
      .table_version = table.version(),
      .coverage = covered.Serialize(),
      .type_url = Format("/lance.table.{}IndexDetails", kind.name),
      .details = DetailsOf(recipe),
      .index_version = table.manifest().has_stable_row_ids() ? kind.address_version : kind.version,
      .created_millis = NowNanos() / 1'000'000};

  const std::string folder = "_indices/" + entry.uuid.ToString();
  const TypePtr& type = recipe.field.back()->arrow.type;
  const index::BuildOptions options{
      .context = table.home().context,
      .stop = RunUntil(stop).stop,
      .create = [&](std::string_view name) { return draft.Create(Format("{}/{}", folder, name)); },
      .key_type = &kind == &index::kLabelList ? type->children[0].type : type,
      // Whatever reads the table can read its indexes.
      .version =
          table.manifest().format.version == "2.0" ? lance::Version::k2_0 : lance::Version::k2_1,
      .block_rows = recipe.block_rows,
      .note = *entry.coverage};
  for (index::WrittenFile& file :
       kind.build(ReadEntries(table, recipe.field, std::move(fragments), stop), options)) {
    entry.files.push_back({std::move(file.name), file.size_bytes});
  }
  return entry;
}

}  // namespace wimble::table
