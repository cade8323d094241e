// What steers the encoding of one field: the writer's options, and its "lance-encoding:" metadata.
#pragma once

#include <optional>

#include "lance/descriptors.h"
#include "lance/schema.h"

namespace wimble::lance {

struct General {
  Compression scheme = Compression::kNone;
  int level = 3;  // For zstd.
};

// Whatever is absent is left to the writer.
struct Settings {
  Version version = Version::k2_2;
  bool compact = false;

  std::optional<General> compression;  // kNone also rules out packing, runs and FSST.
  bool force_fsst = false;
  std::optional<bool> split_bytes;
  std::optional<double> run_threshold;  // Runs are used if there are fewer for each value.
  std::optional<bool> full_zip;
  std::optional<uint64_t> chunk_size;  // In bytes.

  std::optional<General> dictionary_compression;
  std::optional<double> dictionary_divisor;     // Values for each distinct one, at least.
  std::optional<double> dictionary_size_ratio;  // To the raw size, at most.
  std::optional<uint64_t> dictionary_max_size;

  // Of a dictionary field: the values with which each page's dictionary begins.
  std::shared_ptr<const Array> categories;

  // These settings as the field's metadata amends them. Throws InvalidArgumentError.
  Settings For(const Field& field) const;

  bool is_uncompressed() const { return compression && compression->scheme == Compression::kNone; }
};

}  // namespace wimble::lance
