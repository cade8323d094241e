// The fields that a scan reads.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "expr/program.h"
#include "scan/column.h"

namespace wimble {

struct Input {
  FieldPath path;
  Field field;   // Named by its dotted path, and nullable if anything along that is.
  TypePtr type;  // The plain type that it is read as.
  size_t uses = 0;
};

// Numbers each distinct pair of a field and a type as it is first asked for.
class InputList {
 public:
  explicit InputList(const Schema& schema) : schema_(schema) {}

  Field FieldAt(const FieldPath& path) const;

  // With no type, the plain form of the field's own.
  size_t Use(const FieldPath& path, TypePtr type = nullptr);
  std::vector<size_t> UseAll(const Program& program);

  std::vector<Input> Finish() { return std::move(inputs_); }

 private:
  const Schema& schema_;
  std::vector<Input> inputs_;
  std::multimap<FieldPath, size_t> by_path_;
};

// The inputs as one fragment stores them. Errors gain the names of the fragment and the column.
class OpenInputs {
 public:
  // It borrows all three.
  OpenInputs(const Fragment& fragment, const Schema& schema, std::span<const Input> inputs);

  const Fragment& fragment() const { return fragment_; }
  const Input& input(size_t index) const { return inputs_[index]; }
  const Column& column(size_t index) const { return *columns_[index]; }

  // Fetches whatever the columns plan to read for these rows.
  void Fetch(std::span<const size_t> indices, const Rows& rows, ReadSet& reads) const;

  // These follow a Fetch.
  void Read(size_t index, const Rows& rows, ReadSet& reads, Builder& out) const;
  Array Read(size_t index, const Rows& rows, ReadSet& reads) const;
  bool Test(size_t index, const Predicate& predicate, const Rows& rows, ReadSet& reads,
            Bitmap& out) const;

  std::shared_ptr<const Zones> LoadZones(size_t index, size_t level, ReadSet& reads) const;

 private:
  template <class Action>
  decltype(auto) InColumn(size_t index, const Action& action) const;

  const Fragment& fragment_;
  std::span<const Input> inputs_;
  std::vector<std::shared_ptr<const Column>> columns_;
};

}  // namespace wimble
