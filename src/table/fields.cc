#include "table/fields.h"

#include <algorithm>

#include "expr/suggestion.h"
#include "expr/values/unicode.h"

namespace wimble::table {
namespace {

bool ExtendToId(std::span<const SchemaField> fields, int32_t id, FieldChain& chain) {
  for (const SchemaField& field : fields) {
    chain.push_back(&field);
    if (field.id == id || ExtendToId(field.children, id, chain)) return true;
    chain.pop_back();
  }
  return false;
}

const SchemaField* FindNamed(std::span<const SchemaField> fields, std::string_view name) {
  const auto found = std::ranges::find_if(
      fields, [&](const SchemaField& field) { return field.arrow.name == name; });
  return found == fields.end() ? nullptr : &*found;
}

// Within backticks a dot is part of the name, and two backticks are one.
std::vector<std::string> SplitFieldPath(std::string_view path) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  for (size_t i = 0; i < path.size(); ++i) {
    if (quoted && path.substr(i, 2) == "``") {
      parts.back() += path[++i];
    } else if (path[i] == '`') {
      quoted = !quoted;
    } else if (path[i] == '.' && !quoted) {
      parts.emplace_back();
    } else {
      parts.back() += path[i];
    }
  }
  return parts;
}

void EditAll(std::vector<SchemaField>& fields, FunctionRef<bool(SchemaField&)> edit) {
  std::vector<SchemaField> kept;
  for (SchemaField& field : fields) {
    if (!field.children.empty()) {
      EditAll(field.children, edit);
      if (field.children.empty() && field.arrow.type->id != TypeId::kStruct) {
        continue;  // A list of nothing.
      }
      FollowChildren(field);
    }
    if (edit(field)) kept.push_back(std::move(field));
  }
  fields = std::move(kept);
}

}  // namespace

void VisitFields(std::span<const SchemaField> fields, FunctionRef<void(const SchemaField&)> visit) {
  for (const SchemaField& field : fields) {
    visit(field);
    VisitFields(field.children, visit);
  }
}

std::vector<int32_t> FieldIds(std::span<const SchemaField> fields) {
  std::vector<int32_t> ids;
  VisitFields(fields, [&](const SchemaField& field) { ids.push_back(field.id); });
  std::ranges::sort(ids);
  return ids;
}

std::vector<int32_t> PrimaryKeyOf(const FieldList& fields) {
  // Fields without a position come after those with one.
  std::vector<std::pair<uint32_t, int32_t>> parts;
  VisitFields(fields.fields, [&](const SchemaField& field) {
    if (field.in_primary_key || field.primary_key_position != 0) {
      parts.emplace_back(field.primary_key_position - 1, field.id);
    }
  });
  std::ranges::sort(parts);
  std::vector<int32_t> ids;
  for (const auto& [position, id] : parts) ids.push_back(id);
  return ids;
}

FieldChain FindField(const FieldList& list, int32_t id) {
  FieldChain chain;
  ExtendToId(list.fields, id, chain);
  return chain;
}

FieldChain FindField(const FieldList& list, std::string_view path) {
  if (const SchemaField* column = FindNamed(list.fields, path)) return {column};
  FieldChain chain;
  for (const std::string& name : SplitFieldPath(path)) {
    const SchemaField* field =
        FindNamed(chain.empty() ? list.fields : chain.back()->children, name);
    if (field == nullptr) return {};
    chain.push_back(field);
  }
  return chain;
}

FieldChain RequireField(const FieldList& list, std::string_view path) {
  FieldChain chain = FindField(list, path);
  if (!chain.empty()) return chain;
  Suggestion suggestion(path);
  for (const SchemaField& column : list.fields) suggestion.Consider(column.arrow.name);
  throw InvalidArgumentError("the table has no column '{}'{}", path, suggestion.ToString());
}

FieldChain RequireFieldInAnyCase(const FieldList& list, std::string_view path) {
  if (FieldChain exact = FindField(list, path); !exact.empty()) return exact;
  std::vector<FieldChain> alike;
  VisitFields(list.fields, [&](const SchemaField& field) {
    FieldChain chain = FindField(list, field.id);
    if (EqualsIgnoringAsciiCase(FieldPathText(chain), path)) alike.push_back(std::move(chain));
  });
  return alike.size() == 1 ? alike[0] : RequireField(list, path);
}

std::string FieldPathText(std::span<const SchemaField* const> chain) {
  std::string path;
  for (const SchemaField* field : chain) {
    const std::string& name = field->arrow.name;
    if (field != chain.front()) path += '.';
    if (name.find_first_of(".`") == std::string::npos) {
      path += name;
      continue;
    }
    path += '`';
    for (const char letter : name) path.append(letter == '`' ? 2 : 1, letter);
    path += '`';
  }
  return path;
}

void FollowChildren(SchemaField& field) {
  Type type = *field.arrow.type;
  type.children.clear();
  for (const SchemaField& child : field.children) type.children.push_back(child.arrow);
  field.arrow.type = MakeType(std::move(type));
}

FieldList EditFields(FieldList list, FunctionRef<bool(SchemaField&)> edit) {
  EditAll(list.fields, edit);
  return list;
}

}  // namespace wimble::table
