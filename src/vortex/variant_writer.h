// Puts together values in Parquet's Variant encoding. A variant is two strings of bytes:
//
//   metadata   a header, a count of keys, their offsets (one more), the keys
//   value      a header byte, whose low two bits give its kind, and then
//     0 primitive      its bytes; the rest of the header is its type
//     1 short string   its bytes; the rest of the header is its size
//     2 object         a count, the fields' key numbers by key, offsets (one more), the values
//     3 array          a count, offsets (one more), the values
//
// Counts, key numbers and offsets take 1 to 4 bytes, as the headers say.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "array/nested_builders.h"

namespace wimble::vortex {

// Writes one variant after another. Malformed bytes given to it throw CorruptError.
class VariantWriter {
 public:
  static constexpr std::string_view kNoKeys{"\x01\x00\x00", 3};

  explicit VariantWriter(Memory& memory) : value_(memory), members_(memory) {}

  // Begins a variant. `metadata` is borrowed, and gains any key that it lacks.
  void Start(std::string_view metadata);
  // Appends it as a row of a struct of metadata and value.
  void Finish(StructBuilder& out) const;

  // Each of these appends one value.
  void AppendNull() { value_.Push(0); }
  // A valid row of a stored field. Throws UnsupportedError if variants have no such type.
  void AppendPrimitive(const Field& field, const Array& array, uint64_t row);
  void AppendEncoded(std::string_view metadata, std::string_view value, size_t depth = 0);

  // For an object or an array, take a Mark, append its members, and end it with that mark. A member
  // is a value followed by a call that says what it was, with a mark from before the value.
  struct Mark {
    size_t byte;
    size_t member;
  };
  Mark mark() const { return {value_.size(), members_.size()}; }
  void EndElement(Mark start) { members_.Push({0, start.byte}); }
  void EndField(Mark start, std::string_view key);
  // Appends all the fields of an encoded object as members.
  void AppendFieldsOf(std::string_view metadata, std::string_view object, size_t depth = 0);
  void EndArray(Mark start) { EndContainer(start, false); }
  // Of two fields with one key, the first is kept.
  void EndObject(Mark start);

 private:
  struct Member {
    size_t key;
    size_t byte;
  };

  void AppendBytes(std::string_view bytes) { value_.Append(bytes); }
  void AppendText(std::string_view text, bool is_utf8);
  void EndContainer(Mark start, bool is_object);
  void LoadKeys();
  std::string SerializeKeys() const;

  Vec<char> value_;
  Vec<Member> members_;  // Of all the containers that are open.

  std::string_view metadata_;
  bool keys_loaded_ = false;
  std::vector<std::string_view> keys_;
  std::unordered_map<std::string_view, size_t> key_numbers_;
  std::deque<std::string> added_keys_;
};

}  // namespace wimble::vortex
