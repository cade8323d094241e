#include "vortex/file_builder.h"

#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

std::span<const std::string_view> ArrayIds() {
  static const auto ids = [] {
    auto known = EncodingIds();
    known.push_back(kUnknownId);
    return known;
  }();
  return ids;
}

}  // namespace

LayoutSpec FileBuilder::Flat(const Encoded& array) {
  return wire::FlatLayout(array.length,
                          frames_.Append(SerializeSegment(array, ArrayIds(), TestMemory())));
}

std::string FileBuilder::Finish(const Field& root, LayoutSpec layout) {
  frames_.Finish({root, PresentedField(root), std::move(layout), {}, ArrayIds()});
  bytes_.replace(kMagic.size(), kWimbleMark.size(), kWimbleMark.size(), '\0');
  for (const std::string_view key : {kSealKey, kSchemaKey}) bytes_[bytes_.rfind(key)] = '_';
  return bytes_;
}

std::string FileBuilder::FinishTable(std::vector<Field> columns, std::vector<LayoutSpec> layouts) {
  const uint64_t rows = layouts.at(0).row_count;
  return Finish(MakeSchema(std::move(columns)),
                wire::StructLayout(rows, std::nullopt, std::move(layouts)));
}

std::shared_ptr<const Reader> OpenBytes(std::string file, Context& context) {
  const auto input = OpenBuffer(Buffer::Own(std::move(file)), "test.vortex");
  return std::make_shared<Reader>(context, input, ReadEnds(*input, context.memory()), true);
}

wire::ValidityChild ValidityOf(const Array& array) {
  if (array.validity.empty()) return std::nullopt;
  return wire::Bool(array.validity, array.length, std::nullopt);
}

Encoded Canonical(const Array& array) {
  const Type& type = *array.type;
  if (type.is_decimal()) return wire::Decimal(type.width(), array.values, ValidityOf(array));
  if (type.number()) {
    Encoded numbers = wire::Primitive(*type.number(), array.values, ValidityOf(array));
    return type.is_integer() || type.is_float() ? numbers : wire::Extension(numbers);
  }
  std::vector<Encoded> children;
  for (const Array& child : array.children) children.push_back(Canonical(child));
  switch (type.shape()) {
    case Shape::kBits:
      return wire::Bool(array.values, array.length, ValidityOf(array));
    case Shape::kTextView:
      return wire::VarBinView(array.values, array.data, ValidityOf(array));
    case Shape::kList:
      return wire::List(children[0],
                        wire::Primitive(kNumberTypeOf<int32_t>, array.values, std::nullopt),
                        ValidityOf(array));
    case Shape::kFixedList:
      return wire::FixedSizeList(array.length, children[0], ValidityOf(array));
    case Shape::kStruct:
      return wire::Struct(array.length, children, ValidityOf(array));
    default:
      return wire::Null(array.length);
  }
}

}  // namespace wimble::vortex
