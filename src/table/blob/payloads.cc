#include "table/blob/payloads.h"

#include <algorithm>

#include "io/read_set.h"
#include "lance/container.h"
#include "table/blob/sidecar.h"
#include "table/fields.h"
#include "table/read/descriptors.h"

namespace wimble::table {
namespace {

Payload PayloadWithin(std::shared_ptr<const DataFile> file, const Region& region, ByteRange range) {
  range.offset -= region.offset;
  if (!range.FitsIn(region.size)) {
    throw CorruptError("{}: a blob of {} bytes at {} lies outside the file's payloads",
                       file->input().name(), range.size, range.offset + region.offset);
  }
  return {std::move(file), region, range};
}

Payload PayloadOfObject(const Table& table, const Location& place, ByteRange range) {
  auto file = std::make_shared<const DataFile>(place.store->Open(place.path), std::nullopt,
                                               table.context().cache());
  const Region whole{0, file->input().size()};
  return PayloadWithin(std::move(file), whole, range.size == 0 ? ByteRange{0, whole.size} : range);
}

}  // namespace

Buffer Payload::Read(ByteRange part, Memory& memory) const {
  if (!part.FitsIn(range.size)) {
    throw InvalidArgumentError("{} bytes from {} lie outside a blob of {} bytes", part.size,
                               part.offset, range.size);
  }
  if (part.size == 0) return {};
  return WithErrorContext([&] { return file->input().name(); },
                          [&] {
                            return ReadSet(memory, Reuse::kSoon)
                                .Get(*file, region, {range.offset + part.offset, part.size});
                          });
}

Payload OpenExternalPayload(const Table& table, std::string_view uri, ByteRange range) {
  const bool is_local = uri.starts_with("file:") || uri.starts_with('/');
  return PayloadOfObject(
      table, Locate(uri, is_local ? StorageOptions() : table.home().storage_options), range);
}

struct PayloadSource::Opened {
  std::shared_ptr<const DataFile> file;
  std::vector<Region> regions;  // Where payloads may lie, in order.
  bool has_checksums = false;

  uint64_t size_bytes() const { return 4096 + regions.size() * sizeof(Region); }

  Payload Find(ByteRange range) const {
    const auto after = std::ranges::upper_bound(regions, range.offset, {}, &Region::offset);
    return PayloadWithin(file, after == regions.begin() ? Region() : *(after - 1), range);
  }
};

PayloadSource::PayloadSource(const Table& table, DataFileEntry file)
    : table_(table.shared_from_this()), file_(std::move(file)), opened_(table.context().cache()) {}

Payload PayloadSource::Open(const BlobDescriptor& descriptor) const {
  const ByteRange range{descriptor.position, descriptor.size};
  if (descriptor.kind == BlobKind::kExternal && descriptor.blob_id == 0) {
    return OpenExternalPayload(*table_, descriptor.uri, range);
  }
  if (descriptor.kind >= BlobKind::kExternal) return OpenInBase(descriptor);
  if (range.size == 0) return {};
  if (descriptor.kind != BlobKind::kInline) return OpenSidecar(descriptor.blob_id)->Find(range);
  if (file_.major == kVortexMajor) throw CorruptError("{}: it can hold no blob", file_.path);
  return OpenData()->Find(range);
}

std::shared_ptr<const PayloadSource::Opened> PayloadSource::OpenData() const {
  return opened_.Get({0}, Reuse::kLater, [&] {
    const Location place = table_->LocateData(file_);
    const std::shared_ptr<InputFile> input = ShareDescriptors(place, place.store->Open(place.path));
    const auto container = lance::Container::Open(
        table_->context(), input, ReadEnds(*input, table_->memory()), table_->home().verify);
    Opened data{{container, &container->file()}, {{0, input->size()}}};
    if (!container->additions()) return data;

    data.has_checksums = true;
    data.regions.assign(container->global_buffers().begin() + 1, container->global_buffers().end());
    const auto add_pages = [&](const SchemaField& field) {
      if (!field.is_blob() || !field.column) return;
      for (const lance::Page& page : container->ParsePages(*field.column).pages) {
        if (page.payloads.size != 0) data.regions.push_back(page.payloads);
      }
    };
    VisitFields(container->schema().fields, add_pages);
    std::ranges::sort(data.regions, {}, &Region::offset);
    return data;
  });
}

std::shared_ptr<const PayloadSource::Opened> PayloadSource::OpenSidecar(uint32_t blob_id) const {
  return opened_.Get({1, blob_id}, Reuse::kSoon, [&] {
    const Location place =
        table_->LocateData({.path = SidecarPath(file_.path, blob_id), .base = file_.base});
    std::shared_ptr<InputFile> input = ShareDescriptors(place, place.store->Open(place.path));
    std::optional<ByteRange> checksums;
    if (table_->home().verify && (file_.major == kVortexMajor || OpenData()->has_checksums)) {
      checksums = FindSidecarChecksums(*input);
    }
    const Region payloads{0, checksums ? checksums->offset : input->size()};
    return Opened{
        std::make_shared<DataFile>(std::move(input), checksums, table_->context().cache()),
        {payloads}};
  });
}

Payload PayloadSource::OpenInBase(const BlobDescriptor& descriptor) const {
  const std::vector<BasePath>& bases = table_->manifest().bases;
  const auto base = std::ranges::find(bases, descriptor.blob_id, &BasePath::id);
  if (base == bases.end()) {
    throw CorruptError("a blob lies in base {}, which the table lacks", descriptor.blob_id);
  }
  CheckRelativePath(descriptor.uri);
  if (descriptor.kind == BlobKind::kManaged && descriptor.size == 0) return {};
  const std::string_view slash = base->uri.ends_with('/') ? "" : "/";
  return OpenExternalPayload(*table_, Format("{}{}{}", base->uri, slash, descriptor.uri),
                             {descriptor.position, descriptor.size});
}

const std::shared_ptr<const PayloadSource>& PayloadSources::Of(const SchemaField& blob,
                                                               uint64_t address) {
  std::shared_ptr<const PayloadSource>& source = found_[{FragmentOf(address), blob.id}];
  if (source) return source;
  if (const std::optional<size_t> position = table_.fragments().Find(FragmentOf(address))) {
    for (DataFileEntry& file : table_.fragments().Entry(*position).files) {
      if (std::ranges::find(file.fields, blob.id) == file.fields.end()) continue;
      return source = std::make_shared<PayloadSource>(table_, std::move(file));
    }
  }
  throw CorruptError("fragment {} has no file for the blobs of '{}'", FragmentOf(address),
                     blob.arrow.name);
}

}  // namespace wimble::table
