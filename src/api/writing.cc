// Writing files, and changing tables.

#include <bit>
#include <set>

#include "api/boundary.h"
#include "array/arrow_abi.h"
#include "array/arrow_c.h"
#include "base/random.h"
#include "io/checksums.h"
#include "table/change/append.h"
#include "table/change/rows.h"
#include "table/commit/pieces.h"
#include "table/history.h"
#include "table/upkeep/compaction.h"
#include "table/upsert/upsert.h"

namespace wimble::boundary {
namespace {

using OwnedRows = ArrowOwner<ArrowArrayStream>;

std::unique_ptr<BatchReader> ImportRows(OwnedRows& rows, Context& context) {
  return ImportStream(rows.get(), context.memory().shared_from_this());
}

// Makes room for the handle first, so that a commit that has landed is never reported as failed.
void CommitChange(const wimble_stop* stop, wimble_table** out,
                  FunctionRef<table::TablePtr(const StopToken&)> change) {
  auto result = std::make_unique<wimble_table>();
  Stoppably(stop, [&](const StopToken& token) { result->table = change(token); });
  if (out != nullptr) *out = result.release();
}

// The table that is to be written, and how.
struct Target {
  Target(const wimble_context* context, const char* uri, const wimble_write_options& options) {
    if (options.compact) throw InvalidArgumentError("compact applies only to files");
    if (options.for_cuda) throw InvalidArgumentError("for_cuda applies only to files");
    int mode = 0;  // C lets an enum hold any number.
    std::memcpy(&mode, &options.mode, sizeof mode);
    if (mode < WIMBLE_CREATE || mode > WIMBLE_OVERWRITE) {
      throw InvalidArgumentError("there is no write mode {}", mode);
    }
    const auto format = [&](const table::DataFormat& usual) {
      return ChooseDataFormat(OptionalText(options.format), OptionalText(options.lance_version),
                              usual);
    };
    base = OpenOrPrepare(LineFor(Required(context, "context"), uri, options.storage_options),
                         {.format = format({}), .stable_row_ids = options.stable_row_ids});
    request = {static_cast<table::WriteMode>(mode), format(base->manifest().format)};
    if (options.max_rows_per_file != 0) request.fragments.max_rows = options.max_rows_per_file;
  }

  table::TablePtr base;
  table::WriteRequest request;
};

table::FragmentEntries& FragmentsOf(table::Operation& staged) {
  if (auto* append = std::get_if<table::op::Append>(&staged)) return append->fragments;
  if (auto* overwrite = std::get_if<table::op::Overwrite>(&staged)) return overwrite->fragments;
  throw InvalidArgumentError("the bytes are not from wimble_table_stage");
}

// The same stages, in any order, are the same transaction, which lands only once.
std::string UuidOfStaged(std::span<const wimble_bytes> staged) {
  std::array<uint64_t, 2> sums{};
  for (const wimble_bytes& each : staged) {
    const Bytes bytes(static_cast<const uint8_t*>(each.data), each.size);
    sums[0] += Hash(bytes);
    sums[1] += Hash(bytes.subspan(1));
  }
  return Uuid{std::bit_cast<decltype(Uuid::bytes)>(sums)}.ToString();
}

// One transaction with all their fragments, as of the oldest version that any of them saw.
table::Transaction JoinStaged(std::span<const wimble_bytes> staged) {
  table::Transaction joined{.read_version = UINT64_MAX};
  table::FragmentEntries fragments;
  std::set<std::string> shapes;
  std::set<std::string> files;
  for (const wimble_bytes& bytes : staged) {
    const char* data = static_cast<const char*>(bytes.data);
    if (data == nullptr) throw InvalidArgumentError("staged bytes are null");
    table::Transaction part = table::Transaction::Parse(Buffer::Own({data, bytes.size}));
    for (table::FragmentEntry& fragment : std::exchange(FragmentsOf(part.operation), {})) {
      if (fragment.files.empty() || !files.insert(fragment.files[0].path).second) {
        throw InvalidArgumentError("the same staged rows are given twice");
      }
      fragments.push_back(std::move(fragment));
    }
    joined.read_version = std::min(joined.read_version, std::exchange(part.read_version, 0));
    shapes.insert(part.Serialize());
    joined.operation = std::move(part.operation);
  }
  if (shapes.size() != 1) {
    throw InvalidArgumentError("a commit takes one or more stages, all of one schema and mode");
  }
  FragmentsOf(joined.operation) = std::move(fragments);
  joined.uuid = UuidOfStaged(staged);
  return joined;
}

table::TablePtr CommitStaged(const Target& target, table::Transaction staged,
                             const StopToken& stop) {
  const table::Table& latest = *target.base;
  const bool overwrites = std::holds_alternative<table::op::Overwrite>(staged.operation);
  if (latest.exists() && overwrites && target.request.mode != table::WriteMode::kOverwrite) {
    throw ConflictError("{}: the table has been made since the rows were staged",
                        latest.folder().uri());
  }
  const bool is_current = staged.read_version == latest.version() || staged.read_version == 0;
  table::Draft draft(is_current ? latest : *OpenVersion(latest.line(), staged.read_version));
  if (latest.exists() || overwrites) CheckPieces(draft.table(), staged.operation, stop);
  return Commit(draft, std::move(staged.operation), {.uuid = staged.uuid}, stop);
}

}  // namespace

extern "C" {

WIMBLE_API wimble_status wimble_file_write(const wimble_context* context, const char* uri,
                                           ArrowArrayStream* rows,
                                           const wimble_write_options* options) {
  OwnedRows owned(rows);
  return Guard([&] {
    const wimble_write_options own = ReadSized(options);
    if (own.mode != WIMBLE_CREATE || own.stable_row_ids || own.max_rows_per_file != 0) {
      throw InvalidArgumentError("mode, stable_row_ids and max_rows_per_file apply only to tables");
    }
    const Location place = LocateFor(Required(context, "context"), uri, own.storage_options);
    const WriteOptions how{.format = ChooseFormat(OptionalText(own.format), place.path),
                           .compact = own.compact,
                           .for_cuda = own.for_cuda,
                           .version = OptionalText(own.lance_version).value_or("stable")};
    Stoppably(own.stop, [&](const StopToken& stop) {
      WriteFile(*context->engine, *ImportRows(owned, *context->engine),
                *place.store->Create(place.path, {.durable = context->durable}), how, stop);
    });
  });
}

WIMBLE_API wimble_status wimble_table_write(const wimble_context* context, const char* uri,
                                            ArrowArrayStream* rows,
                                            const wimble_write_options* options,
                                            wimble_table** out) {
  OwnedRows owned(rows);
  return Guard([&] {
    const wimble_write_options own = ReadSized(options);
    CommitChange(own.stop, out, [&](const StopToken& stop) {
      const Target target(context, uri, own);
      return WriteRows(*target.base, *ImportRows(owned, *context->engine), target.request, {},
                       stop);
    });
  });
}

WIMBLE_API wimble_status wimble_table_stage(const wimble_context* context, const char* uri,
                                            ArrowArrayStream* rows,
                                            const wimble_write_options* options,
                                            wimble_bytes* out) {
  OwnedRows owned(rows);
  return Guard([&] {
    wimble_bytes& result = Required(out, "out");
    const wimble_write_options own = ReadSized(options);
    Stoppably(own.stop, [&](const StopToken& stop) {
      const Target target(context, uri, own);
      table::Draft draft(*target.base);
      const table::Transaction staged{
          .read_version = target.base->version(),
          .operation =
              StageRows(draft, *ImportRows(owned, *context->engine), target.request, stop)};
      const std::string bytes = staged.Serialize();
      result = {CopyOut(bytes.data(), bytes.size()), bytes.size()};
      draft.Keep();
    });
  });
}

WIMBLE_API wimble_status wimble_table_commit(const wimble_context* context, const char* uri,
                                             const wimble_bytes* staged, size_t count,
                                             const wimble_write_options* options,
                                             wimble_table** out) {
  return Guard([&] {
    const wimble_write_options own = ReadSized(options);
    table::Transaction joined = JoinStaged({&Required(staged, "staged"), count});
    CommitChange(own.stop, out, [&](const StopToken& stop) {
      return CommitStaged(Target(context, uri, own), std::move(joined), stop);
    });
  });
}

WIMBLE_API wimble_status wimble_table_delete(const wimble_table* table, const char* filter,
                                             const wimble_stop* stop, wimble_table** out) {
  return Guard([&] {
    const std::string sql = &Required(filter, "filter");
    CommitChange(stop, out, [&](const StopToken& token) {
      return DeleteRows(*Required(table, "table").table, ParseSql(sql), sql, {}, token).table;
    });
  });
}

WIMBLE_API wimble_status wimble_table_upsert(const wimble_table* table, const char* const* keys,
                                             ArrowArrayStream* rows, const wimble_stop* stop,
                                             wimble_table** out) {
  OwnedRows owned(rows);
  return Guard([&] {
    const table::Table& base = *Required(table, "table").table;
    const table::UpsertOptions options{.keys = ListOf(keys),
                                       .when_matched = table::WhenMatched::kUpdate,
                                       .insert_unmatched = true};
    CommitChange(stop, out, [&](const StopToken& token) {
      const Spool source(base.home().context, *ImportRows(owned, base.context()), token);
      table::UpsertCounts counts;
      return Upsert(base, source, options, {}, token, counts);
    });
  });
}

WIMBLE_API wimble_status wimble_table_compact(const wimble_table* table, const wimble_stop* stop,
                                              wimble_table** out) {
  return Guard([&] {
    CommitChange(stop, out, [&](const StopToken& token) {
      table::CompactionMetrics metrics;
      return Compact(*Required(table, "table").table, {}, token, metrics);
    });
  });
}

}  // extern "C"
}  // namespace wimble::boundary
