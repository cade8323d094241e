// Conversions among the layouts of lists. Elements are trimmed to those in use before they are
// converted, so that a slice of a long array costs no more than its own size.

#include <algorithm>

#include "array/convert.h"
#include "array/converter.h"
#include "array/offsets.h"
#include "array/range_appender.h"

namespace wimble {
namespace {

// As ElementsOf, but a null view has none, since it may refer to any.
RowRange KeptElements(const Array& list, uint64_t row) {
  return list.data.empty() || list.IsValid(row) ? ElementsOf(list, row) : RowRange{};
}

struct Survey {
  RowRange hull;  // The smallest range that holds every element.
  uint64_t total = 0;
  bool in_order = true;  // Each list begins where the one before it ends.
  bool all_of_size = true;
};

Survey SurveyLists(const Array& list, uint64_t size) {
  Survey survey;
  for (uint64_t row = 0; row < list.length; ++row) {
    const RowRange elements = KeptElements(list, row);
    survey.all_of_size &= elements.size() == size;
    if (elements.empty()) continue;
    if (survey.total == 0) survey.hull = {elements.begin, elements.begin};
    survey.in_order &= elements.begin == survey.hull.end;
    survey.hull = {std::min(survey.hull.begin, elements.begin),
                   std::max(survey.hull.end, elements.end)};
    survey.total = CheckedAdd(survey.total, elements.size());
  }
  return survey;
}

void WriteOffsets(const Array& list, Array& result, Memory& memory) {
  VisitOffset(result.type->width(), [&]<class Offset>(Offset) {
    Vec<Offset> offsets(memory, list.length + 1);
    offsets[0] = 0;
    for (uint64_t row = 0; row < list.length; ++row) {
      offsets[row + 1] = offsets[row] + KeptElements(list, row).size();
    }
    result.values = offsets.Finish();
  });
}

void WriteViews(const Array& list, uint64_t first_element, Array& result, Memory& memory) {
  VisitOffset(result.type->width(), [&]<class Offset>(Offset) {
    Vec<Offset> offsets(memory, list.length);
    Vec<Offset> sizes(memory, list.length);
    uint64_t end = 0;
    for (uint64_t row = 0; row < list.length; ++row) {
      const RowRange elements = KeptElements(list, row);
      offsets[row] = elements.empty() ? end : elements.begin - first_element;
      sizes[row] = elements.size();
      end = offsets[row] + sizes[row];
    }
    result.values = offsets.Finish();
    result.data = {sizes.Finish()};
  });
}

// Copies each list's elements in turn, from `hull`. A list that `to` cannot hold becomes blanks.
Array GatherElements(const Array& list, const Array& hull, uint64_t first_element, const Type& to,
                     Memory& memory) {
  const Array plain = Convert(hull, PlainType(hull.type), memory);
  const auto builder = MakeBuilder(plain.type, memory);
  RangeAppender appender(plain, *builder);
  for (uint64_t row = 0; row < list.length; ++row) {
    const RowRange elements = KeptElements(list, row);
    if (to.id == TypeId::kFixedSizeList && elements.size() != to.size) {
      appender.Flush();
      builder->AppendBlanks(to.size);
    } else if (!elements.empty()) {
      appender.Add({elements.begin - first_element, elements.end - first_element});
    }
  }
  appender.Flush();
  return builder->Finish();
}

// The same lists, none of them null, with those that are not `live` left empty.
Array WithOnlyLiveElements(const Array& list, Bitmap live, Memory& memory) {
  const Field& element = list.type->children[0];
  Array views = Convert(list, MakeListType(TypeId::kLargeListView, element), memory);
  views.validity = live.Finish();
  Array packed = Convert(views, MakeListType(TypeId::kLargeList, element), memory);
  packed.validity = {};
  return packed;
}

}  // namespace

Array Converter::ToList() const {
  // A map may have no null entry or key even beneath a null, where conversions may leave them.
  const bool makes_map = to_->id == TypeId::kMap;
  if (Validity live = makes_map ? LiveRows(array_) : std::nullopt) {
    Array map = Convert(WithOnlyLiveElements(array_, std::move(*live), memory_), to_, memory_);
    map.validity = array_.validity;
    return map;
  }
  const Shape shape = to_->shape();
  Array result = Outline();
  const auto trimmed = [&](RowRange hull) {
    return Slice(array_.children[0], hull.begin, hull.size(), memory_);
  };
  if (shape == Shape::kFixedList && from_.shape() == shape) {
    result.children = array_.children;
  } else if (shape == Shape::kList && from_.shape() == shape) {
    result.values = RebasedOffsets(array_, to_->width(), memory_);
    result.children = {trimmed({array_.OffsetAt(0), array_.OffsetAt(array_.length)})};
  } else {
    const Survey survey = SurveyLists(array_, to_->size);
    bool must_gather = !survey.in_order;
    if (shape == Shape::kListView) {
      CheckOffsetFits(survey.hull.size(), to_->width());
      WriteViews(array_, survey.hull.begin, result, memory_);
      must_gather = false;
    } else if (shape == Shape::kList) {
      CheckOffsetFits(survey.total, to_->width());
      WriteOffsets(array_, result, memory_);
    } else if (!survey.all_of_size) {
      CheckSizes([&](uint64_t row) { return ElementsOf(array_, row).size(); });
      must_gather = true;
    }
    Array hull = trimmed(survey.hull);
    result.children.push_back(must_gather
                                  ? GatherElements(array_, hull, survey.hull.begin, *to_, memory_)
                                  : std::move(hull));
  }
  ConvertChild(result, 0);
  const Array& entries = result.children[0];
  if (makes_map && entries.CountNulls() + entries.children[0].CountNulls() != 0) {
    throw InvalidArgumentError("a list with a null entry or key is not a {}", ToString(*to_));
  }
  return result;
}

}  // namespace wimble
