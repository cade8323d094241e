#include "lance/version.h"

#include <array>

#include "base/error.h"

namespace wimble::lance {
namespace {

constexpr std::array<std::string_view, 3> kNames{"2.0", "2.1", "2.2"};

[[noreturn]] void ThrowUnsupported(std::string_view version) {
  throw UnsupportedError("version {} of the Lance file format is not supported, only 2.0 to 2.2",
                         version);
}

}  // namespace

Version VersionFromNumbers(uint32_t major, uint32_t minor) {
  if (major == 0 && minor < 3) ThrowUnsupported("0.1 (legacy)");
  if (major == 0 && minor == 3) return Version::k2_0;
  if (major != 2 || minor >= kNames.size()) ThrowUnsupported(Format("{}.{}", major, minor));
  return static_cast<Version>(minor);
}

Version ParseVersion(std::string_view name) {
  if (name == "stable") return Version::k2_2;
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (name == kNames[i]) return static_cast<Version>(i);
  }
  if (name == "0.1" || name == "legacy") ThrowUnsupported("0.1 (legacy)");
  if (name == "2.3" || name == "next") ThrowUnsupported("2.3");
  throw InvalidArgumentError("version must be '2.0', '2.1', '2.2' or 'stable', not '{}'", name);
}

std::string_view VersionName(Version version) { return kNames[static_cast<size_t>(version)]; }

}  // namespace wimble::lance
