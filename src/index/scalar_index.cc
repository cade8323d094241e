#include "index/scalar_index.h"

namespace wimble::index {

const IndexKind* FindKind(std::string_view name) {
  const auto folded = [](std::string_view text) {
    std::string letters;
    for (const char letter : text) {
      if (letter != '_') letters += letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter;
    }
    return letters;
  };
  for (const IndexKind* kind : {&kBTree, &kBitmap, &kLabelList, &kZoneMap}) {
    if (folded(kind->name) == folded(name)) return kind;
  }
  return nullptr;
}

}  // namespace wimble::index
