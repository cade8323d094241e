#include "table/verify/blobs.h"

#include <algorithm>

#include "table/blob/payloads.h"
#include "table/blob/sidecar.h"
#include "table/read/fragment_reader.h"

namespace wimble::table {
namespace {

class BlobColumnChecker {
 public:
  BlobColumnChecker(const Table& table, const FragmentEntry& fragment, const SchemaField& column,
                    const StopToken& stop)
      : table_(table), fragment_(fragment), column_(column), stop_(stop), sources_(table) {}

  void Run(FunctionRef<void(const Location&, Problem)> report) {
    constexpr uint64_t kStep = 8192;
    TableScanOptions options;
    options.columns = {{column_.arrow.name}};
    const FragmentReader reader(table_.shared_from_this(), fragment_, options);
    for (uint64_t first = 0; first < fragment_.physical_rows; first += kStep) {
      const Array batch =
          reader.Read(RowRange{first, std::min(first + kStep, fragment_.physical_rows)});
      ReplaceBlobs(column_, batch.children[0], table_.memory(),
                   [&](const SchemaField& blob, const Array& descriptors, Owners owners) {
                     for (uint64_t i = 0; i < owners.size(); ++i) {
                       if (owners[i] == kNoOwner) continue;
                       Check(blob, DescriptorAt(descriptors, i), first + owners[i]);
                     }
                     return descriptors;
                   });
    }
    for (auto& [uri, found] : problems_) report(found.first, std::move(found.second));
  }

 private:
  void Check(const SchemaField& blob, const std::optional<BlobDescriptor>& descriptor,
             uint64_t row) {
    if (!descriptor || descriptor->kind == BlobKind::kExternal) return;
    const Location file = FileOf(blob, *descriptor);
    std::optional<Problem> problem = FindProblem(file.uri(), [&] {
      constexpr uint64_t kPiece = uint64_t{1} << 20;
      const Payload payload = sources_.Of(blob, MakeAddress(fragment_.id, row))->Open(*descriptor);
      for (uint64_t at = 0; at < payload.size(); at += kPiece) {
        stop_.Poll();
        payload.Read({at, std::min(kPiece, payload.size() - at)}, table_.memory());
      }
    });
    if (!problem) return;
    problem->column = column_.arrow.name;
    problem->rows = {row, row + 1};
    problems_.try_emplace(file.uri(), file, *problem).first->second.second.rows->end = row + 1;
  }

  Location FileOf(const SchemaField& blob, const BlobDescriptor& descriptor) const {
    const auto data = std::ranges::find_if(fragment_.files, [&](const DataFileEntry& file) {
      return std::ranges::count(file.fields, blob.id) != 0;
    });
    if (data == fragment_.files.end()) throw CorruptError("no file has field {}", blob.id);
    if (descriptor.kind != BlobKind::kPacked && descriptor.kind != BlobKind::kDedicated) {
      return table_.LocateData(*data);
    }
    return table_.LocateData(
        {.path = SidecarPath(data->path, descriptor.blob_id), .base = data->base});
  }

  const Table& table_;
  const FragmentEntry& fragment_;
  const SchemaField& column_;
  const StopToken& stop_;
  PayloadSources sources_;
  std::map<std::string, std::pair<Location, Problem>> problems_;  // By URI.
};

}  // namespace

void VerifyBlobs(const Table& table, const FragmentEntry& fragment, const StopToken& stop,
                 FunctionRef<void(const Location& file, Problem)> report) {
  for (const SchemaField& column : table.fields().fields) {
    if (HasBlobs(column)) BlobColumnChecker(table, fragment, column, stop).Run(report);
  }
}

}  // namespace wimble::table
