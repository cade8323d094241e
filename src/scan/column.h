// The seam between formats and the scan. A format presents a file as Columns, and nothing else.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "array/builder.h"
#include "array/predicate.h"
#include "expr/zones.h"
#include "io/read_set.h"

namespace wimble {

// Decodes for one task. Each call's rows come after those of the call before.
class Cursor {
 public:
  virtual ~Cursor() = default;

  // `out` is of any plain type that the column's own converts to.
  virtual void Read(const Rows& rows, Builder& out) = 0;

  // Appends a bit for each row, as Read and then Evaluate would, or declines and appends nothing.
  virtual bool Test(const Predicate& /*predicate*/, const Rows& /*rows*/, Bitmap& /*out*/) {
    return false;
  }
};

// One field of one file. Immutable and shared.
class Column {
 public:
  virtual ~Column() = default;

  // Adds the rows at which its chunks begin, in any order.
  virtual void AddBoundaries(std::vector<uint64_t>& rows) const = 0;

  // Its statistics from coarse to fine: a level is loaded only if those before it leave a doubt.
  virtual size_t zone_levels() const { return 0; }
  // Null if the level turns out to be of no use.
  virtual std::shared_ptr<const Zones> LoadZones(size_t /*level*/, ReadSet& /*reads*/) const {
    return nullptr;
  }

  // Adds what is worth fetching ahead of reading these rows. Since one read may reveal the next, it
  // is called again after each fetch, until it adds nothing.
  virtual void Plan(const Rows& rows, ReadSet& reads) const = 0;

  // The cursor borrows the column and `reads`.
  virtual std::unique_ptr<Cursor> Open(ReadSet& reads) const = 0;

  // A field of a struct column, null wherever the struct is, if it can be read without the rest.
  virtual std::shared_ptr<const Column> Child(size_t /*index*/) const { return nullptr; }
};

// Rows that are stored together: one file, for instance. Immutable and shared.
class Fragment {
 public:
  virtual ~Fragment() = default;

  virtual const std::string& name() const = 0;  // For messages.
  virtual uint64_t row_count() const = 0;
  virtual AccessTraits traits() const = 0;

  // The column keeps alive whatever it needs. One that cannot be read throws here or when it is
  // read, and leaves the others usable.
  virtual std::shared_ptr<const Column> OpenColumn(size_t index) const = 0;
};

// What a scan reads: fragments with one schema, whose rows follow one another.
struct Source {
  Schema schema;
  std::vector<std::shared_ptr<const Fragment>> fragments;

  uint64_t row_count() const {
    uint64_t count = 0;
    for (const auto& fragment : fragments) count = CheckedAdd(count, fragment->row_count());
    return count;
  }
};

}  // namespace wimble
