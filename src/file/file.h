// Files of any format: opening them, and writing them.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/context.h"
#include "base/stop_token.h"
#include "io/store.h"
#include "scan/column.h"

namespace wimble {

enum class FileFormat : uint8_t { kVortex, kLance };

std::string_view FormatName(FileFormat format);
// The format with this name, or else the one that the path's suffix stands for.
FileFormat ChooseFormat(const std::optional<std::string>& name, std::string_view path);

// The parts of a file that its block checksums cover. Valid while the file is open.
struct CheckedRegions {
  const DataFile* file;
  std::vector<Region> regions;
};

// An open file. Immutable and thread-safe.
class File {
 public:
  virtual ~File() = default;

  virtual FileFormat format() const = 0;
  // What to hand a Scanner.
  virtual std::shared_ptr<const Source> source() const = 0;
  // The bytes that its writer stored by key.
  virtual Metadata ReadMetadata(Memory& memory) const = 0;
  // Nothing if it has no checksums.
  virtual std::optional<CheckedRegions> ListCheckedRegions() const = 0;

  // JSON: {"format", "rows", "bytes", "checksums": bool, "columns": {name: {"type", "nullable",
  // "bytes", "plain_bytes" (about its size as Arrow), "encodings": [ID...], "tree": [NODE...]}}}.
  // A NODE is {"id", "role", "count", "bytes", "children": [NODE...]}, with like chunks merged.
  // A Lance file also has a "version".
  virtual std::string Inspect(Context& context, const StopToken& stop) const = 0;
};

struct OpenOptions {
  bool verify = true;  // Checks the checksums of the data that is read, if the file has them.
};

// Tells the format from the bytes. A foreign or truncated file gives CorruptError.
std::shared_ptr<const File> OpenFile(Context& context, std::shared_ptr<InputFile> input,
                                     const OpenOptions& options = {});

// The rows of all the files, in the first one's schema. Every other must have the same columns, in
// any order, in types that convert to the first one's. A field is nullable if it is in any file.
std::shared_ptr<const Source> JoinFiles(std::span<const std::shared_ptr<const File>> files);

struct WriteOptions {
  FileFormat format = FileFormat::kVortex;
  bool compact = false;
  // Vortex: names of editions, "default" among them, or nothing for no restriction.
  std::optional<std::vector<std::string>> editions = std::vector<std::string>{"default"};
  bool for_cuda = false;
  std::string version = "stable";  // Lance: or "2.0", "2.1" or "2.2".
  Metadata metadata;
  // Called on the writing thread with the rows and bytes written so far, and once at the end.
  std::function<void(uint64_t rows, uint64_t bytes)> progress;
};

// Streams `batches`, which is read only on this thread, into `output`, and commits it.
void WriteFile(Context& context, BatchReader& batches, OutputFile& output,
               const WriteOptions& options, const StopToken& stop);

}  // namespace wimble
