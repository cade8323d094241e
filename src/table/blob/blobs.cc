#include "table/blob/blobs.h"

#include "base/task_queue.h"
#include "table/fields.h"
#include "table/read/table_scanner.h"

namespace wimble::table {
namespace {

bool HasPayload(const BlobDescriptor& descriptor) {
  return descriptor.size != 0 || descriptor.kind == BlobKind::kExternal;
}

}  // namespace

std::vector<Blob> TakeBlobs(const Table& table, std::string_view path, RowKey key,
                            std::span<const uint64_t> rows, const StopToken& stop) {
  const FieldChain chain = RequireField(table.fields(), path);
  if (!chain.back()->is_blob()) throw InvalidArgumentError("'{}' is not a blob column", path);
  for (size_t i = 0; i + 1 < chain.size(); ++i) {
    if (chain[i]->arrow.type->id == TypeId::kStruct) continue;
    throw InvalidArgumentError("'{}' lies within a list, so a row has no one blob", path);
  }
  TableScanOptions options{{.columns = {{{chain[0]->arrow.name}}}}};
  options.with_row_address = true;
  const TableScanner scanner(table.shared_from_this(), std::move(options));
  const RunOptions run = RunUntil(stop);

  PayloadSources sources(table);
  std::vector<Blob> blobs;
  for (const Array& batch : key == RowKey::kPosition ? scanner.Take(rows, run)
                            : key == RowKey::kId     ? scanner.TakeIds(rows, run)
                                                     : scanner.TakeAddresses(rows, run)) {
    Array descriptors = batch.children[0];
    for (size_t i = 1; i < chain.size(); ++i) {
      descriptors =
          StructField(descriptors, chain[i] - chain[i - 1]->children.data(), table.memory());
    }
    for (uint64_t row = 0; row < batch.length; ++row) {
      Blob blob{batch.children[1].values.As<uint64_t>()[row], DescriptorAt(descriptors, row)};
      if (blob.descriptor && HasPayload(*blob.descriptor)) {
        blob.source = sources.Of(*chain.back(), blob.address);
      }
      blobs.push_back(std::move(blob));
    }
  }
  if (blobs.size() != rows.size()) {
    throw InvalidArgumentError("{} of the rows are deleted, or do not exist",
                               rows.size() - blobs.size());
  }
  return blobs;
}

std::vector<Buffer> ReadBlobs(Context& context, std::span<const BlobPart> parts,
                              const StopToken& stop) {
  std::vector<Buffer> results(parts.size());
  ParallelFor(context, stop, context.threads(), parts.size(), [&](size_t i) {
    const Payload payload = parts[i].blob.Open();
    results[i] =
        payload.Read(parts[i].range.value_or(ByteRange{0, payload.size()}), context.memory());
    results[i].LeaveBudget();
  });
  return results;
}

}  // namespace wimble::table
