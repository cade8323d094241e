#include "lance/write/levels.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace wimble::lance {
namespace {

// One array on the way from a column to a leaf.
struct Step {
  const Array* array;
  bool is_list = false;
  uint64_t fan_out = 1;    // Of a fixed-size list of structs, which is never within a list.
  bool has_nulls = false;  // Its own, or those of a struct that it is a field of.
  bool has_empties = false;

  uint16_t code_count() const { return (has_nulls ? 1 : 0) + (has_empties ? 1 : 0); }

  Layer layer() const {
    if (!is_list) return has_nulls ? Layer::kNullableItem : Layer::kValidItem;
    if (has_empties) return has_nulls ? Layer::kNullableEmptyableList : Layer::kEmptyableList;
    return has_nulls ? Layer::kNullableList : Layer::kValidList;
  }
};

uint64_t CountEmpty(const Array& lists) {
  const uint32_t* offsets = lists.values.As<uint32_t>();
  uint64_t count = 0;
  for (uint64_t row = 0; row < lists.length; ++row) count += offsets[row] == offsets[row + 1];
  return count;
}

// Works from the outermost layer in. An entry that is not yet defined stands for a row of the
// layer at hand, as does one beneath a null struct; the others ended at a list.
class LevelBuilder {
 public:
  LevelBuilder(uint64_t rows, uint16_t lists, uint16_t codes, Memory& memory)
      : repetition_(memory, lists == 0 ? 0 : rows, lists),
        definition_(memory, lists + codes == 0 ? 0 : rows, 0),
        count_(rows),
        lists_below_(lists),
        codes_below_(codes),
        max_visible_(codes) {}

  void Descend(const Step& step) {
    codes_below_ -= step.code_count();
    if (step.is_list) return OpenLists(step);
    if (step.has_nulls && step.array->CountNulls() != 0) MarkNulls(*step.array);
    if (step.fan_out != 1) Multiply(step.fan_out);
  }

  void Finish(Entries& entries) {
    entries.count = count_;
    entries.max_visible = max_visible_;
    if (entries.repetition) entries.repetition.values = repetition_.Finish();
    if (entries.definition) entries.definition.values = definition_.Finish();
  }

 private:
  void MarkNulls(const Array& array) {
    const uint16_t code = codes_below_ + 1;
    uint16_t* const definition = definition_.data();
    if (count_ == array.length) {
      return array.CopyValidity(definition_.memory())->ForEach(false, [&](uint64_t row) {
        if (definition[row] == 0) definition[row] = code;
      });
    }
    for (uint64_t entry = 0, row = 0; entry < count_; ++entry) {
      if (definition[entry] == 0 && !array.IsValid(row)) definition[entry] = code;
      row += definition[entry] <= max_visible_;
    }
  }

  void OpenLists(const Step& step) {
    const Array& lists = *step.array;
    const uint32_t* offsets = lists.values.As<uint32_t>();
    const uint16_t null_code = codes_below_ + 1;
    const uint16_t empty_code = codes_below_ + step.code_count();
    --lists_below_;
    Vec<uint16_t> repetition(repetition_.memory(), count_ + offsets[lists.length], lists_below_);
    Vec<uint16_t> definition(repetition.memory(), repetition.size(), 0);
    uint64_t out = 0;
    for (uint64_t entry = 0, row = 0; entry < count_; ++entry) {
      uint64_t size = 0;
      uint16_t code = definition_[entry];
      if (code <= max_visible_) {
        size = offsets[row + 1] - offsets[row];
        if (code == 0 && size == 0) code = lists.IsValid(row) ? empty_code : null_code;
        ++row;
      }
      repetition[out] = repetition_[entry];
      definition[out] = code;
      out += std::max<uint64_t>(size, 1);
    }
    max_visible_ = codes_below_;
    repetition.Resize(out);
    definition.Resize(out);
    repetition_ = std::move(repetition);
    definition_ = std::move(definition);
    count_ = out;
  }

  // Each of the structs opens a row.
  void Multiply(uint64_t fan_out) {
    const uint64_t count = count_ * fan_out;
    Vec<uint16_t> definition(definition_.memory(), definition_.size() * fan_out);
    for (uint64_t entry = 0; entry < definition_.size(); ++entry) {
      std::fill_n(&definition[entry * fan_out], fan_out, definition_[entry]);
    }
    definition_ = std::move(definition);
    repetition_ = Vec<uint16_t>(definition_.memory(), repetition_.size() * fan_out, lists_below_);
    count_ = count;
  }

  Vec<uint16_t> repetition_;
  Vec<uint16_t> definition_;
  uint64_t count_;
  uint16_t lists_below_;
  uint16_t codes_below_;
  uint16_t max_visible_;
};

class Shredder {
 public:
  Shredder(Memory& memory, FunctionRef<void(const Entries&)> visit)
      : memory_(memory), visit_(visit) {}

  // `hidden` of the rows lie beneath a null.
  void Walk(const SchemaField& field, const Array& rows, uint64_t hidden) {
    const uint64_t absent = std::max(hidden, rows.CountNulls());
    // When pylance picks a field out of a struct, it sees the struct's nulls only if the field's
    // own layer is nullable too.
    const bool inherits_nulls =
        !path_.empty() && path_.back().has_nulls && path_.back().array->type->id == TypeId::kStruct;
    Step step{.array = &rows,
              .is_list = rows.type->shape() == Shape::kList,
              .has_nulls = absent > hidden || inherits_nulls};
    // pylance gives slots to the levels above a list that has none of its own.
    const bool needs_code =
        !step.has_nulls && std::any_of(path_.begin(), path_.end(), std::mem_fn(&Step::code_count));
    step.has_empties = step.is_list && (needs_code || CountEmpty(rows) > absent);
    if (!field.column && rows.type->id == TypeId::kFixedSizeList) step.fan_out = rows.type->size;
    path_.push_back(step);
    if (field.column) {
      VisitLeaf(field);
    } else {
      for (size_t i = 0; i < field.children.size(); ++i) {
        Walk(field.children[i], rows.children[i], step.is_list ? 0 : absent * step.fan_out);
      }
    }
    path_.pop_back();
  }

 private:
  void VisitLeaf(const SchemaField& field) const {
    Entries entries{&field, *path_.back().array};
    entries.row_count = path_[0].array->length;
    for (const Step& step : path_) {
      entries.layers.insert(entries.layers.begin(), static_cast<uint64_t>(step.layer()));
      entries.definition.max += step.code_count();
      entries.repetition.max += step.is_list ? 1 : 0;
      entries.fan_out *= step.fan_out;
    }
    LevelBuilder levels(entries.row_count, entries.repetition.max, entries.definition.max, memory_);
    for (const Step& step : path_) levels.Descend(step);
    levels.Finish(entries);
    visit_(entries);
  }

  Memory& memory_;
  FunctionRef<void(const Entries&)> visit_;
  std::vector<Step> path_;
};

}  // namespace

uint64_t Entries::CountValues() const {
  return definition ? std::count(definition.all().begin(), definition.all().end(), 0) : count;
}

Vec<uint32_t> Entries::ValidSlots(Memory& memory) const {
  Vec<uint32_t> slots(memory, values.length + 1);
  uint32_t* const out = slots.data();
  if (!definition) std::iota(out, out + count, 0);
  uint64_t found = definition ? 0 : count;
  uint32_t slot = 0;
  for (const uint16_t visible = max_visible; const uint16_t level : definition.all()) {
    out[found] = slot;
    found += level == 0;
    slot += level <= visible;
  }
  slots.Resize(found);
  return slots;
}

std::array<Entries, 2> Entries::Halve(Memory& memory) const {
  const uint64_t front_rows = row_count / 2;
  uint64_t entry = 0;
  uint64_t slot = 0;
  for (uint64_t opened = 0; !OpensRow(entry) || opened++ < front_rows * fan_out; ++entry) {
    slot += HasSlot(entry);
  }
  const auto part = [&](RowRange entries, RowRange slots, uint64_t rows) {
    Entries half = *this;
    half.values = Slice(values, slots.begin, slots.size(), memory);
    for (LevelStream* levels : {&half.repetition, &half.definition}) {
      if (*levels) levels->values = levels->values.Slice(2 * entries.begin, 2 * entries.size());
    }
    half.count = entries.size();
    half.row_count = rows;
    return half;
  };
  return {part({0, entry}, {0, slot}, front_rows),
          part({entry, count}, {slot, values.length}, row_count - front_rows)};
}

void Shred(const SchemaField& field, const Array& rows, Memory& memory,
           FunctionRef<void(const Entries&)> visit) {
  Shredder(memory, visit).Walk(field, rows, 0);
}

}  // namespace wimble::lance
