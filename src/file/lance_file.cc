#include "file/lance_file.h"

namespace wimble {

LanceFile::LanceFile(Context& context, std::shared_ptr<const lance::Container> container)
    : reader_(std::make_shared<lance::Reader>(context, std::move(container))),
      source_(std::make_shared<Source>(Source{reader_->schema(), {reader_}})) {}

Metadata LanceFile::ReadMetadata(Memory& memory) const {
  const std::optional<lance::Additions>& additions = container().additions();
  if (!additions) return {};
  Metadata metadata;
  ReadSet reads(memory, Reuse::kSoon);
  for (const auto& [key, region] : additions->user_metadata) {
    metadata.emplace_back(key,
                          AsText(reads.Get(container().file(), region, {0, region.size}).bytes()));
  }
  return metadata;
}

std::string LanceFile::Inspect(Context& /*context*/, const StopToken& /*stop*/) const {
  throw UnsupportedError("Lance files cannot be inspected");
}

}  // namespace wimble
