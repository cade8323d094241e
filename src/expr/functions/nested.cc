// Fields of structs, and functions of lists.

#include <array>
#include <charconv>

#include "array/nested_builders.h"
#include "expr/coercion.h"
#include "expr/compare.h"
#include "expr/evaluator.h"
#include "expr/functions/function.h"
#include "expr/values/vectors.h"

namespace wimble {
namespace {

using enum Dialect;
using enum TypeId;

const TypePtr& ElementType(const Node& list) { return list.type->children[0].type; }

uint32_t ToPick(uint64_t element) {
  if (element > UINT32_MAX) throw LimitError("a batch of lists has over 2^32 elements");
  return static_cast<uint32_t>(element);
}

// An element of each of `rows`, by its position from 0, or null where the list has none there.
Array PickElements(const Array& lists, const Bitmap& rows,
                   FunctionRef<uint64_t(uint64_t row, uint64_t size)> position) {
  const Array& elements = lists.children[0];
  Vec<uint32_t> picks(rows.memory(), rows.size(), 0);
  Bitmap found(rows.memory(), rows.size(), false);
  rows.ForEach(true, [&](uint64_t row) {
    const RowRange range = ElementsAt(lists, row);
    const uint64_t index = position(row, range.size());
    if (index >= range.size()) return;
    picks[row] = ToPick(range.begin + index);
    found.Set(row, true);
  });
  if (elements.length == 0) return MakeNulls(elements.type, rows.size(), rows.memory());
  return KeepOnly(Take(elements, picks, rows.memory()), found);
}

// SQL counts from 1, or from -1 at the end, and gives null beyond. pyarrow counts from 0, and
// throws.
NodePtr BindElement(CallSite& site) {
  const NodePtr list = site.List(0);
  const auto kernel = [sql = site.is_sql()](const Batch& batch) {
    const auto* indices = batch.arguments[1].values.As<int64_t>();
    return PickElements(batch.arguments[0], batch.rows, [&](uint64_t row, uint64_t size) {
      const auto index = static_cast<uint64_t>(indices[row]);
      if (sql) return indices[row] < 0 ? size + index : index - 1;
      if (index < size) return index;
      throw InvalidArgumentError("a list of {} has no element {}", size, indices[row]);
    });
  };
  return Call("array_element", ElementType(*list), {list, site.Int64(1)},
              {.fallible = !site.is_sql(), .loose = list->traits.loose}, kernel, site.memory());
}

NodePtr BindSubscript(CallSite& site) {
  if (!site.type(1).is_utf8()) return BindElement(site);
  return site.binder.Member(site.arguments[0], site.ConstantString(1));
}

// The path is a run of ".name" and "[position]", in which a backslash escapes a name's next byte.
NodePtr BindStructField(CallSite& site) {
  std::string_view path = site.TextOption("field_ref");
  NodePtr node = site.arguments[0];
  while (!path.empty()) {
    if (path.starts_with('[')) {
      size_t index = 0;
      const char* end = std::from_chars(path.begin() + 1, path.end(), index).ptr;
      if (end == path.end() || *end != ']') site.RejectOption("field_ref");
      path.remove_prefix(end + 1 - path.begin());
      node = site.binder.Member(node, index);
      continue;
    }
    std::string name;
    for (path.remove_prefix(1); !path.empty() && path[0] != '.' && path[0] != '[';
         path.remove_prefix(1)) {
      if (path[0] == '\\' && path.size() > 1) path.remove_prefix(1);
      name += path[0];
    }
    node = site.binder.Member(node, name);
  }
  return node;
}

NodePtr BindMakeArray(CallSite& site) {
  const Traits traits{.strict = false, .loose = IsLoose(site.arguments)};
  Unify(site.arguments, "a list", kSql, site.memory());
  const TypePtr element = site.size() == 0 ? MakeType(kNull) : site.arguments[0]->type;
  size_t depth = 1;
  for (const Type* type = element.get(); !type->children.empty(); ++depth) {
    type = type->children[0].type.get();
  }
  if (depth >= kMaxTypeDepth) throw LimitError("lists are nested over {} deep", kMaxTypeDepth);
  const auto kernel = [](const Batch& batch) {
    ListBuilder lists(batch.type, batch.memory);
    for (uint64_t row = 0; row < batch.length(); ++row) {
      for (const Array& item : batch.arguments)
        lists.elements().Append(item, RowRange{row, row + 1});
      lists.AppendList(batch.arguments.size());
    }
    return lists.Finish();
  };
  return site.Make(MakeListType(kList, {"item", element}), site.arguments, kernel, traits);
}

NodePtr BindLength(CallSite& site) {
  const NodePtr list = site.List(0);
  const TypeId type = site.is_sql() ? kUInt64 : list->type->id == kLargeList ? kInt64 : kInt32;
  return site.Make(MakeType(type), {list}, [](const Batch& batch) {
    return MakeValues<int64_t>(batch.type, batch.rows, [&](uint64_t row) {
      return static_cast<int64_t>(ElementsAt(batch.arguments[0], row).size());
    });
  });
}

// A condition on the elements of lists, and perhaps on one more value for each list.
struct ElementTest {
  NodePtr element;
  NodePtr other;  // May be null.
  NodePtr condition;

  // Which of `rows` have an element that meets it.
  Bitmap Any(const Array& lists, const Array* others, const Bitmap& rows) const {
    Memory& memory = rows.memory();
    Vec<uint32_t> picks(memory);
    Vec<uint32_t> owners(memory);
    rows.ForEach(true, [&](uint64_t row) {
      const RowRange range = ElementsAt(lists, row);
      for (uint64_t i = range.begin; i < range.end; ++i) {
        picks.Push(ToPick(i));
        owners.Push(row);
      }
    });
    Bitmap found(memory, rows.size(), false);
    if (picks.empty()) return found;
    Evaluator evaluator(memory);
    evaluator.Set(*element, Select(lists.children[0], Rows(0, picks), memory));
    if (other) evaluator.Set(*other, Take(*others, owners, memory));
    const Array met = evaluator.Run(*condition, Bitmap(memory, picks.size(), true));
    RowsWhere(met, true, memory).ForEach(true, [&](uint64_t i) { found.Set(owners[i], true); });
    return found;
  }
};

NodePtr ElementOf(const Node& list) {
  return Local(ElementType(list), Format("an element of {}", ToString(list)));
}

ElementTest EqualTo(const Node& list, const NodePtr& other, Memory& memory) {
  const NodePtr element = ElementOf(list);
  return {element, other, Compare(Comparison::kEqual, element, other, kSql, memory)};
}

// Whether a list holds any of the constants.
NodePtr HasAnyOf(const CallSite& site, const NodePtr& list, const Nodes& constants,
                 const NodePtr& shown) {
  const NodePtr element = ElementOf(*list);
  const ElementTest test{element, nullptr, In(element, constants, kSql, site.memory())};
  const auto kernel = [test](const Batch& batch) {
    return MakeBooleans(test.Any(batch.arguments[0], nullptr, batch.rows));
  };
  return site.Make(MakeType(kBool), {list, shown}, kernel,
                   {.fallible = test.condition->traits.fallible, .held = 1});
}

NodePtr BindHas(CallSite& site) {
  const NodePtr list = site.List(0);
  const NodePtr& value = site.arguments[1];
  if (value->is_constant()) return HasAnyOf(site, list, {value}, value);
  const ElementTest test = EqualTo(*list, Local(value->type, ToString(*value)), site.memory());
  const auto kernel = [test](const Batch& batch) {
    return MakeBooleans(test.Any(batch.arguments[0], &batch.arguments[1], batch.rows));
  };
  return site.Make(MakeType(kBool), {list, value}, kernel,
                   {.fallible = test.condition->traits.fallible});
}

// Whether the first list holds any, or all, of the second's elements, nulls aside.
template <bool kAll>
NodePtr BindHasMany(CallSite& site) {
  const NodePtr list = site.List(0);
  const NodePtr wanted = site.List(1);
  if (!kAll && wanted->is_constant() && !wanted->is_null()) {
    Nodes constants;
    for (const Scalar& item : wanted->constant().items()) constants.push_back(Constant(item));
    return HasAnyOf(site, list, constants, wanted);
  }
  const ElementTest test = EqualTo(*list, ElementOf(*wanted), site.memory());
  // Looks for the first wanted element of every row, then for the second, and so on.
  const auto kernel = [test](const Batch& batch) {
    Bitmap result(batch.memory, batch.length(), kAll);
    Bitmap open = Copy(batch.rows);
    for (uint64_t position = 0; open.Count() != 0; ++position) {
      Bitmap asked = Copy(open);
      const Array values =
          PickElements(batch.arguments[1], asked, [&](uint64_t row, uint64_t size) {
            if (position >= size) open.Set(row, false);
            return position;
          });
      asked.And(ValidRows(values, batch.memory));
      const Bitmap found = test.Any(batch.arguments[0], &values, asked);
      asked.ForEach(true, [&](uint64_t row) {
        if (found[row] == kAll) return;
        result.Set(row, !kAll);
        open.Set(row, false);
      });
    }
    return MakeBooleans(std::move(result));
  };
  return site.Make(MakeType(kBool), {list, wanted}, kernel,
                   {.fallible = test.condition->traits.fallible});
}

constexpr auto kNestedFunctions = std::to_array<Function>({
    {kSql, "[]", 2, 2, BindSubscript},
    {kSql, "make_array", 0, kAnyNumber, BindMakeArray},
    {kSql, "array_length", 1, 1, BindLength},
    {kSql, "array_has", 2, 2, BindHas},
    {kSql, "array_contains", 2, 2, BindHas},
    {kSql, "array_has_any", 2, 2, BindHasMany<false>},
    {kSql, "array_has_all", 2, 2, BindHasMany<true>},
    {kArrow, "struct_field", 1, 1, BindStructField},
    {kArrow, "list_element", 2, 2, BindElement},
    {kArrow, "list_value_length", 1, 1, BindLength},
});

}  // namespace

std::span<const Function> NestedFunctions() { return kNestedFunctions; }

}  // namespace wimble
