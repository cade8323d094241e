// Batches that do not fit in memory, in a file of the system's temporary folder (TMPDIR).
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "array/array.h"
#include "io/store.h"

namespace wimble {

// It is written, sealed, and then read any number of times, from any thread. The file has a name
// only for an instant, so nothing outlives the process.
class SpillFile {
 public:
  // `type` is that of every batch, and must be plain.
  SpillFile(TypePtr type, Memory& memory);

  // Writes only the batch's own rows, however much more its buffers hold.
  void Append(const Array& batch);
  void Seal();

  size_t batch_count() const { return blocks_.size(); }
  Array Read(size_t index) const;

 private:
  struct Block {
    ByteRange bytes;
    uint64_t checksum;
  };

  TypePtr type_;
  Memory& memory_;
  std::string path_;
  std::unique_ptr<OutputFile> output_;
  std::shared_ptr<InputFile> input_;
  std::vector<Block> blocks_;
};

}  // namespace wimble
