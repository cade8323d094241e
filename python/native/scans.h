// What scans of files and of tables share.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <functional>

#include "native/arrow.h"
#include "native/bindings.h"
#include "native/positions.h"
#include "scan/scanner.h"

namespace wimble::python {

// What Python knows as an Expression.
struct ExpressionHandle {
  ExpressionPtr expression;
};

inline ExpressionPtr Unwrap(const std::optional<ExpressionHandle>& handle) {
  return handle ? handle->expression : nullptr;
}

using Bounds = std::pair<uint64_t, uint64_t>;
using Columns = std::vector<std::pair<nb::bytes, std::optional<ExpressionHandle>>>;

ScanOptions ScanOptionsFromPython(const std::optional<Columns>& columns,
                                  const std::optional<ExpressionHandle>& filter,
                                  const std::optional<Bounds>& row_range, uint64_t offset,
                                  std::optional<uint64_t> limit, std::optional<uint64_t> batch_size,
                                  nb::handle schema);

// A run that Ctrl-C stops.
RunOptions Interruptible(const std::optional<Bounds>& row_range, bool on_caller_only = false);
// A C stream can report only a message, so Ctrl-C is signalled again for its consumer to see.
std::shared_ptr<const StopToken> MakeStopForConsumer();

// Only a batch can carry categories, so a result without rows may need one.
std::vector<Array> WithCategories(std::vector<Array> batches, const TypePtr& type);

// A Python iterator of record batches.
class BatchIterator {
 public:
  BatchIterator(std::unique_ptr<BatchReader> reader, BatchConverter converter)
      : reader_(DropGilToWait(std::move(reader))), converter_(std::move(converter)) {}

  nb::object Next() {
    if (reading_) throw InvalidArgumentError("another thread is reading this stream");
    std::optional<Array> batch;
    if (reader_) {
      const Reading reading(reading_);
      batch = reader_->Next();
    }
    if (!batch) {
      Close();
      throw nb::stop_iteration();
    }
    return converter_.ToBatch(std::move(*batch));
  }

  void Close() {
    if (reading_) throw InvalidArgumentError("another thread is reading this stream");
    reader_.reset();
  }

 private:
  struct Reading {
    explicit Reading(bool& reading) : flag(reading) { flag = true; }
    ~Reading() { flag = false; }
    bool& flag;
  };

  std::unique_ptr<BatchReader> reader_;
  BatchConverter converter_;
  bool reading_ = false;  // Guarded by the GIL.
};

// `Engine` is Scanner or TableScanner.
template <class Engine>
class ScannerHandle {
 public:
  ScannerHandle(Engine scanner, uint64_t row_count)
      : row_count_(row_count), scanner_(std::move(scanner)) {}

  static nb::class_<ScannerHandle> Bind(nb::module_& module, const char* name) {
    using namespace nb::literals;
    nb::class_<ScannerHandle> bound(module, name);
    bound.def("schema", &ScannerHandle::schema)
        .def("to_table", &ScannerHandle::ToTable, "row_range"_a.none(), "on_caller_only"_a)
        .def("to_batches", &ScannerHandle::ToBatches, "row_range"_a.none(), "on_caller_only"_a)
        .def("to_stream", &ScannerHandle::ToStream)
        .def("take", &ScannerHandle::Take, "indices"_a.none())
        .def("count", &ScannerHandle::Count, "row_range"_a.none())
        .def("splits", &ScannerHandle::Splits)
        .def("explain", &ScannerHandle::Explain)
        .def("analyze", &ScannerHandle::Analyze);
    return bound;
  }

  // `take(scanner, rows, run)` is called without the GIL. Each of the rows is below `end`.
  template <class Action>
  nb::object TakeWith(nb::handle indices, uint64_t end, const Action& take) {
    const Vec<uint64_t> rows = PositionsFromPython(indices, end, Context::Default()->memory());
    const RunOptions run = Interruptible(std::nullopt);
    return converter().ToTable(WithoutGil([&] { return take(scanner_, rows, run); }));
  }

 private:
  nb::object schema() { return converter().schema(); }

  nb::object ToTable(const std::optional<Bounds>& row_range, bool on_caller_only) {
    const RunOptions run = Interruptible(row_range, on_caller_only);
    return converter().ToTable(
        WithoutGil([&] { return WithCategories(scanner_.ReadAll(run), scanner_.schema().type); }));
  }

  BatchIterator ToBatches(const std::optional<Bounds>& row_range, bool on_caller_only) {
    return {scanner_.Read(Interruptible(row_range, on_caller_only)), converter()};
  }

  nb::capsule ToStream() const {
    return StreamToPython(scanner_.Read({.stop = MakeStopForConsumer()}));
  }

  nb::object Take(nb::handle indices) {
    return TakeWith(indices, row_count_, std::mem_fn(&Engine::Take));
  }

  uint64_t Count(const std::optional<Bounds>& row_range) const {
    return WithoutGil([&] { return scanner_.Count(Interruptible(row_range)); });
  }

  std::vector<Bounds> Splits() const {
    std::vector<Bounds> splits;
    const RunOptions run = Interruptible(std::nullopt);
    const GilRelease release;
    for (const RowRange& split : scanner_.Splits(run)) splits.emplace_back(split.begin, split.end);
    return splits;
  }

  nb::object Explain() const {
    return TextToPython(WithoutGil([&] { return scanner_.Explain(Interruptible(std::nullopt)); }));
  }
  nb::object Analyze() const {
    return TextToPython(WithoutGil([&] { return scanner_.Analyze(Interruptible(std::nullopt)); }));
  }

  const BatchConverter& converter() {
    if (!converter_) {
      BatchConverter made(scanner_.schema());  // This may let another thread get here first.
      if (!converter_) converter_ = std::move(made);
    }
    return *converter_;
  }

  uint64_t row_count_;
  Engine scanner_;
  std::optional<BatchConverter> converter_;  // Counting needs none.
};

}  // namespace wimble::python
