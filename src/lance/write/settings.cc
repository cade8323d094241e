#include "lance/write/settings.h"

#include "base/parse_number.h"

namespace wimble::lance {
namespace {

class Hints {
 public:
  explicit Hints(const Field& field) : field_(field) {}

  template <class T>
  void ReadNumber(std::string_view key, T min, T max, std::optional<T>& out) const {
    const auto text = EncodingHint(field_, key);
    if (!text) return;
    const std::optional<T> value = ParseWholeText<T>(*text);
    if (!value || !(*value >= min && *value <= max)) {
      Refuse(key, Format("a number from {} to {}", min, max));
    }
    out = value;
  }

  void ReadChoice(std::string_view key, std::string_view yes, std::string_view no,
                  std::optional<bool>& out) const {
    const auto text = EncodingHint(field_, key);
    if (!text) return;
    if (text != yes && text != no && text != "auto") {
      Refuse(key, Format("'{}', '{}' or 'auto'", yes, no));
    }
    out = text == "auto" ? std::nullopt : std::optional(text == yes);
  }

  void ReadGeneral(std::string_view key, std::optional<General>& out) const {
    if (const auto name = EncodingHint(field_, key)) {
      if (name != "none" && name != "lz4" && name != "zstd") Refuse(key, "'none', 'lz4' or 'zstd'");
      out = General{name == "none"  ? Compression::kNone
                    : name == "lz4" ? Compression::kLz4
                                    : Compression::kZstd};
    }
    std::optional<int> level;
    ReadNumber(Format("{}-level", key), -22, 22, level);
    if (out && level) out->level = *level;
  }

 private:
  [[noreturn]] static void Refuse(std::string_view key, std::string_view expected) {
    throw InvalidArgumentError("lance-encoding:{} must be {}", key, expected);
  }

  const Field& field_;
};

}  // namespace

Settings Settings::For(const Field& field) const {
  Settings own = *this;
  const Hints hints(field);
  if (const auto name = EncodingHint(field, "compression")) {
    own.force_fsst = name == "fsst";
    own.compression.reset();
  }
  std::optional<int> level;
  hints.ReadNumber("compression-level", -22, 22, level);
  if (!own.force_fsst) {
    if (level && compact && !own.compression) own.compression = General{Compression::kZstd};
    hints.ReadGeneral("compression", own.compression);
  }
  hints.ReadChoice("bss", "on", "off", own.split_bytes);
  hints.ReadNumber("rle-threshold", 0.0, 1e9, own.run_threshold);
  hints.ReadChoice("structural-encoding", "fullzip", "miniblock", own.full_zip);
  hints.ReadNumber<uint64_t>("minichunk-size", 1, INT32_MAX, own.chunk_size);
  hints.ReadGeneral("dict-values-compression", own.dictionary_compression);
  hints.ReadNumber("dict-divisor", 1.0, 1e19, own.dictionary_divisor);
  hints.ReadNumber("dict-size-ratio", 0.0, 1.0, own.dictionary_size_ratio);
  hints.ReadNumber<uint64_t>("dict-max-size", 0, INT64_MAX, own.dictionary_max_size);
  return own;
}

}  // namespace wimble::lance
