// Strings and binaries, which FSST may have turned into codes.
#pragma once

#include "lance/read/codec.h"
#include "nodes/text.h"

namespace wimble::lance {

// Joins the strings of one read, from any number of chunks, into a text that the builder can adopt.
class TextJoiner {
 public:
  // `symbols` is null if the strings are not coded. About `count` strings will be added.
  TextJoiner(const FsstDecoder* symbols, uint64_t count, Memory& memory);

  // `stored` must be padded.
  void Add(Bytes stored);

  // Adds rows of a chunk's buffer, which is padded and aligned:
  //   count + 1 offsets of `offset_width` bytes, from the start of the buffer | the strings
  void AddFromChunk(Bytes buffer, size_t offset_width, uint64_t count, const Rows& rows);

  // Call once, last.
  void AppendTo(Builder& out);

 private:
  template <class Offset>
  void AddRows(Bytes buffer, const Offset* offsets, const Rows& rows);
  // Adds a string for each pair of neighbouring offsets, which have been checked.
  template <class Offset>
  void AddJoined(const uint8_t* stored, std::span<const Offset> offsets);
  void DecodeGathered();
  // Returns the end of the text, with room for `size` bytes there.
  uint8_t* MakeRoom(uint64_t size);

  const FsstDecoder* symbols_;
  bool ascii_;  // Whether all the text so far is known to be.
  uint64_t expected_count_;
  Vec<uint8_t> text_;
  nodes::TextOffsets offsets_;

  // The codes of single strings wait here, to be decoded together.
  Vec<uint8_t> gathered_;
  Vec<uint32_t> gathered_offsets_;
  Vec<uint32_t> places_;
};

}  // namespace wimble::lance
