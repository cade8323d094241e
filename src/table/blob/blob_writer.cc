#include "table/blob/blob_writer.h"

#include "array/convert.h"
#include "array/text_builder.h"
#include "base/parse_number.h"
#include "table/relative_path.h"

namespace wimble::table {
namespace {

// About the most bytes of payloads that are held at once.
constexpr uint64_t kHeldPayloadBytes = uint64_t{8} << 20;

struct BlobThresholds {
  explicit BlobThresholds(const Field& field)
      : inline_bytes(Read(field, "blob-inline-size-threshold", uint64_t{64} << 10)),
        shared_bytes(Read(field, "blob-dedicated-size-threshold", uint64_t{4} << 20)),
        pack_bytes(Read(field, "blob-pack-file-size-threshold", uint64_t{1} << 30)) {}

  static uint64_t Read(const Field& field, std::string_view key, uint64_t size) {
    const std::optional<std::string_view> text = lance::EncodingHint(field, key);
    if (!text) return size;
    if (const auto given = ParseWholeText<uint64_t>(*text)) return *given;
    throw InvalidArgumentError("lance-encoding:{} must be a size, not '{}'", key, *text);
  }

  uint64_t inline_bytes;
  uint64_t shared_bytes;
  uint64_t pack_bytes;
};

std::string_view WithoutFileScheme(std::string_view uri) {
  return uri.starts_with("file:///") ? uri.substr(7) : uri;
}

uint64_t OriginOf(std::span<const uint64_t> origins, uint32_t row) {
  if (row >= origins.size()) throw InvalidArgumentError("it holds descriptors, not blobs");
  return origins[row];
}

}  // namespace

void CheckBlobThresholds(const Field& field) { static_cast<void>(BlobThresholds(field)); }

// The descriptors of one array of blobs.
class BlobWriter::Batch {
 public:
  Batch(BlobWriter& writer, const Field& field)
      : writer_(writer),
        memory_(writer.draft_.table().memory()),
        limits_(field),
        valid_(memory_),
        held_(memory_) {}

  void AddNull() {
    descriptors_.emplace_back();
    valid_.Push(false);
  }

  void Add(BlobDescriptor descriptor) {
    descriptors_.push_back(std::move(descriptor));
    valid_.Push(true);
  }

  void Add(Bytes bytes) {
    Place(bytes.size(),
          [&](ByteRange part) { return Buffer(nullptr, bytes.data() + part.offset, part.size); });
  }

  void Add(const Payload& payload) {
    Place(payload.size(), [&](ByteRange part) { return payload.Read(part, memory_); });
  }

  void AddValue(const Array& values, uint64_t row) {
    const auto has = [&](size_t part) { return values.children[part].IsValid(row); };
    const auto number = [&](size_t part) {
      return has(part) ? values.children[part].values.As<uint64_t>()[row] : 0;
    };
    const bool is_blank = has(0) && has(1) && values.children[0].BytesAt(row).empty() &&
                          values.children[1].BytesAt(row).empty();
    if (is_blank) return Add(BlobDescriptor());  // It stands in for a deleted row.
    if (has(0) == has(1)) throw InvalidArgumentError("a blob needs either data or a uri");
    if (has(2) != has(3) || (has(3) && (has(0) || number(3) == 0))) {
      throw InvalidArgumentError("a blob's range needs a uri, a position and a size above 0");
    }
    if (has(0)) return Add(AsBytes(values.children[0].BytesAt(row)));
    const std::string_view uri = values.children[1].BytesAt(row);
    const ByteRange range{number(2), number(3)};
    if (writer_.options_.external != ExternalBlobs::kIngest) return Add(writer_.Refer(uri, range));
    Add(OpenExternalPayload(writer_.draft_.table(), uri, range));
  }

  Array Finish() {
    FlushInline();
    return MakeDescriptors(descriptors_, valid_);
  }

 private:
  void Place(uint64_t size, FunctionRef<Buffer(ByteRange)> read) {
    const auto copy_to = [&](auto& out) {
      for (uint64_t at = 0; at < size; at += kHeldPayloadBytes) {
        writer_.stop_.Poll();
        out.Append(read({at, std::min(kHeldPayloadBytes, size - at)}).bytes());
      }
    };
    if (size == 0) return Add(BlobDescriptor());
    if (size > limits_.shared_bytes) {
      const std::unique_ptr<SidecarWriter> own = writer_.StartSidecar();
      copy_to(*own);
      own->Commit();
      return Add({BlobKind::kDedicated, 0, size, own->blob_id()});
    }
    if (size <= limits_.inline_bytes && writer_.append_inline_) {
      held_rows_.push_back(descriptors_.size());
      Add({BlobKind::kInline, held_.size(), size});
      copy_to(held_);
      if (held_.size() >= kHeldPayloadBytes) FlushInline();
      return;
    }
    std::unique_ptr<SidecarWriter>& pack = writer_.pack_;
    const uint64_t most = writer_.options_.pack_bytes.value_or(limits_.pack_bytes);
    if (pack && pack->size_bytes() + size > most) writer_.Finish();
    if (!pack) pack = writer_.StartSidecar();
    Add({BlobKind::kPacked, pack->size_bytes(), size, pack->blob_id()});
    copy_to(*pack);
  }

  void FlushInline() {
    if (held_.empty()) return;
    const uint64_t start = writer_.append_inline_(held_);
    for (const size_t row : held_rows_) descriptors_[row].position += start;
    held_rows_.clear();
    held_.Resize(0);
  }

  BlobWriter& writer_;
  Memory& memory_;
  BlobThresholds limits_;
  std::vector<BlobDescriptor> descriptors_;
  Bitmap valid_;
  Vec<uint8_t> held_;  // Inline payloads, whose descriptors count from its start.
  std::vector<size_t> held_rows_;
};

BlobWriter::BlobWriter(Draft& draft, std::string data_path, AppendInline append_inline,
                       BlobOptions options, const StopToken& stop)
    : draft_(draft),
      data_path_(std::move(data_path)),
      append_inline_(std::move(append_inline)),
      options_(std::move(options)),
      stop_(stop),
      sources_(draft.table()) {}

Array BlobWriter::Store(const SchemaField& field, const Array& blobs, Owners owners,
                        std::span<const uint64_t> origins) {
  const bool moved = IsDescriptorType(*blobs.type);
  const bool binary = blobs.type->is_text();
  const Array values =
      moved || binary ? blobs : Convert(blobs, BlobValueType(), draft_.table().memory());
  Batch batch(*this, field.arrow);
  for (uint64_t row = 0; row < values.length; ++row) {
    if (owners[row] == kNoOwner || !values.IsValid(row)) {
      batch.AddNull();
    } else if (binary) {
      batch.Add(AsBytes(values.BytesAt(row)));
    } else if (!moved) {
      batch.AddValue(values, row);
    } else if (const std::optional<BlobDescriptor> old = DescriptorAt(values, row); !old) {
      batch.AddNull();
    } else if (const uint64_t origin = OriginOf(origins, owners[row]);
               old->kind >= BlobKind::kExternal) {
      batch.Add(*old);
    } else {
      batch.Add(old->size == 0 ? Payload() : sources_.Of(field, origin)->Open(*old));
    }
  }
  return batch.Finish();
}

Array BlobWriter::Load(const SchemaField& field, const Array& descriptors, Owners owners,
                       std::span<const uint64_t> origins) {
  const auto descriptor_at = [&](uint64_t row) {
    return owners[row] == kNoOwner ? std::nullopt : DescriptorAt(descriptors, row);
  };
  uint64_t size = 0;
  for (uint64_t row = 0; row < descriptors.length; ++row) {
    size = CheckedAdd(size, descriptor_at(row).value_or(BlobDescriptor()).size);
  }
  if (size > kHeldPayloadBytes && origins.size() > 1) throw CapacityError("too many blobs at once");

  Memory& memory = draft_.table().memory();
  const auto out = MakeOffsetTextBuilder(MakeType(TypeId::kLargeBinary), memory);
  for (uint64_t row = 0; row < descriptors.length; ++row) {
    const std::optional<BlobDescriptor> old = descriptor_at(row);
    if (old && old->size != 0) {
      const Payload payload = sources_.Of(field, OriginOf(origins, owners[row]))->Open(*old);
      out->AppendString(AsText(payload.Read({0, payload.size()}, memory).bytes()));
    } else if (old) {
      out->AppendBlanks(1);
    } else {
      out->AppendNulls(1);
    }
  }
  return out->Finish();
}

void BlobWriter::Finish() {
  if (pack_) pack_->Commit();
  pack_.reset();
}

std::unique_ptr<SidecarWriter> BlobWriter::StartSidecar() {
  ++last_blob_id_;
  return std::make_unique<SidecarWriter>(
      draft_.Create(Format("data/{}", SidecarPath(data_path_, last_blob_id_))), last_blob_id_);
}

BlobDescriptor BlobWriter::Refer(std::string_view uri, ByteRange range) const {
  BlobDescriptor found{BlobKind::kExternal, range.offset, range.size, 0, std::string(uri)};
  const std::string_view place = WithoutFileScheme(uri);
  for (const auto* bases : {&draft_.table().manifest().bases, &options_.new_bases}) {
    for (const BasePath& base : *bases) {
      std::string folder(WithoutFileScheme(base.uri));
      if (!folder.ends_with('/')) folder += '/';
      if (base.is_table_root || base.id == 0 || !place.starts_with(folder)) continue;
      const std::string_view within = place.substr(folder.size());
      if (!StaysBeneath(within) || within.size() >= found.uri.size()) continue;
      found.blob_id = base.id;
      found.uri = within;
    }
  }
  if (found.blob_id != 0) return found;
  if (options_.external != ExternalBlobs::kAnywhere) {
    throw InvalidArgumentError(
        "the blob at '{}' lies outside the table's bases; allow_external_blob_outside_bases=True "
        "refers to it there, and external_blob_mode='ingest' copies it",
        uri);
  }
  if (uri.find("://") == std::string_view::npos) {
    throw InvalidArgumentError("the blob at '{}' needs an absolute URI, such as file:///...", uri);
  }
  return found;
}

}  // namespace wimble::table
