// Chooses the codec of a mini-block page's values, by the sizes that the candidates promise.
#pragma once

#include "lance/write/chunk_codecs.h"

namespace wimble::lance {

struct Choice {
  CodecPtr codec;
  double size = 0;
};

// The codec borrows the values' bytes, and a number's from `values` alone.
Choice ChooseCodec(const FlatValues& values, const Type& stored, const Settings& settings,
                   Memory& memory);
Choice ChooseCodec(JoinedStrings strings, const Type& stored, const Settings& settings,
                   Memory& memory);

// A table for the strings, if the settings allow one and it would repay its size.
std::optional<FsstEncoder> TrainIfUseful(JoinedStrings strings, const Settings& settings,
                                         Memory& memory);

}  // namespace wimble::lance
