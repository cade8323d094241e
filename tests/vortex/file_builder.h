// Vortex files put together by hand, in forms that the writer need not know. They are as another
// writer's: they have neither checksums nor an Arrow schema.
#pragma once

#include <string>

#include "support/arrays.h"
#include "vortex/encodings/wire.h"
#include "vortex/layouts/wire.h"
#include "vortex/reader.h"

namespace wimble::vortex {

// Every file lists it among its array IDs.
inline constexpr std::string_view kUnknownId = "zzz.unknown";

class FileBuilder : OutputFile {
 public:
  LayoutSpec Flat(const Encoded& array);
  // The root may be of any type.
  std::string Finish(const Field& root, LayoutSpec layout);
  std::string FinishTable(std::vector<Field> columns, std::vector<LayoutSpec> layouts);

 private:
  void Append(Bytes bytes) override { bytes_ += AsText(bytes); }
  void Commit() override {}

  std::string bytes_;
  FrameWriter frames_{*this, {}, TestMemory()};
};

std::shared_ptr<const Reader> OpenBytes(std::string file, Context& context = *Context::Default());

// Any array of a stored type, in the encodings that compress nothing.
Encoded Canonical(const Array& array);
wire::ValidityChild ValidityOf(const Array& array);

}  // namespace wimble::vortex
