#include "vortex/layouts/zone_bounds.h"

#include <limits>

namespace wimble::vortex {

void KeepSoundBounds(Zones& zones, Memory& memory) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (std::optional<Array>* bound : {&zones.min, &zones.max}) {
    if (!bound->has_value()) continue;
    Array& values = bound->value();
    if (!IsOrdered(*values.type)) {
      bound->reset();
    } else if (values.type->is_float()) {
      Bitmap is_number(memory);
      Evaluate({values.type, FloatRange{-kInfinity, kInfinity}}, values, is_number, memory);
      values.validity = is_number.Finish();
    }
  }
}

}  // namespace wimble::vortex
