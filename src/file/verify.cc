#include "file/verify.h"

#include <algorithm>
#include <unordered_set>

#include "base/task_queue.h"
#include "scan/splits.h"

namespace wimble {
namespace {

// The first number in `range` that fails `test`, or its end, if all those before it pass.
uint64_t FirstFailure(RowRange range, FunctionRef<bool(uint64_t)> test) {
  while (!range.empty()) {
    const uint64_t middle = range.begin + range.size() / 2;
    range = test(middle) ? RowRange{middle + 1, range.end} : RowRange{range.begin, middle};
  }
  return range.begin;
}

class FileChecker {
 public:
  FileChecker(Context& context, const File& file, const StopToken& stop)
      : memory_(context.memory()),
        file_(file),
        source_(file.source()),
        fragment_(*source_->fragments[0]),
        stop_(stop),
        threads_(fragment_.traits().caller_thread_only ? 1 : context.threads()),
        results_(context, stop, threads_) {}

  FileVerdict Run() {
    for (size_t i = 0; i < source_->schema.type->children.size(); ++i) CheckColumn(i);
    AwaitAllBut(0);
    std::optional<CheckedRegions> checked;
    Record(Attempt([&] { checked = file_.ListCheckedRegions(); }));
    if (checked) CheckBlocks(*checked);
    return {std::move(problems_), fragment_.row_count(), checked.has_value()};
  }

 private:
  std::optional<Problem> Attempt(FunctionRef<void()> check) const {
    return FindProblem(fragment_.name(), check);
  }

  // `check` runs on any thread, and its problem is recorded in turn.
  template <class Check>
  void Start(const Field* column, Check check) {
    results_.Push([column, check] {
      std::optional<Problem> problem = check();
      if (problem && column != nullptr) problem->column = column->name;
      return problem;
    });
    AwaitAllBut(2 * threads_);
  }

  void AwaitAllBut(size_t count) {
    while (results_.size() > count) {
      stop_.Poll();
      Record(results_.Pop());
    }
  }

  // Damaged rows that adjoin are one problem, and a block that a column has blamed is none.
  void Record(std::optional<Problem> problem) {
    if (!problem) return;
    if (!messages_.insert(problem->message).second && !problem->column) return;
    if (Problem* last = problems_.empty() ? nullptr : &problems_.back();
        last != nullptr && last->column == problem->column && last->rows && problem->rows &&
        last->rows->end == problem->rows->begin) {
      last->rows->end = problem->rows->end;
    } else {
      problems_.push_back(*std::move(problem));
    }
  }

  void CheckColumn(size_t index) {
    const Field& field = source_->schema.type->children[index];
    const RowRange all{0, fragment_.row_count()};
    std::shared_ptr<const Column> column;
    std::vector<uint64_t> boundaries;
    std::optional<Problem> unopened = Attempt([&] {
      column = fragment_.OpenColumn(index);
      column->AddBoundaries(boundaries);
    });
    if (unopened) {
      unopened->rows = all;
      return Start(&field, [unopened] { return unopened; });
    }
    const TypePtr type = PlainType(field.type);
    std::ranges::sort(boundaries);
    Splitter splitter = Splitter::ByLayout(all, boundaries);
    while (const std::optional<RowRange> rows = splitter.Next()) {
      Start(&field, [=, this] { return CheckRows(*column, type, *rows); });
    }
    Start(&field, [=, this] { return Attempt([&] { LoadZones(*column, *type); }); });
  }

  std::optional<Problem> CheckRows(const Column& column, const TypePtr& type, RowRange rows) const {
    const auto attempt = [&](RowRange part) {
      return Attempt([&] { Decode(column, type, part); });
    };
    std::optional<Problem> problem = attempt(rows);
    if (!problem) return problem;
    const uint64_t first =
        FirstFailure(rows, [&](uint64_t row) { return !attempt({rows.begin, row + 1}); });
    const uint64_t end = FirstFailure(
        {first, rows.end}, [&](uint64_t row) { return attempt({row, rows.end}).has_value(); });
    problem->rows = first < end ? RowRange{first, end} : rows;
    return problem;
  }

  // Rows that do not fit the budget are decoded in halves.
  void Decode(const Column& column, const TypePtr& type, RowRange rows) const {
    stop_.ThrowIfStopped();
    try {
      ReadSet reads(memory_, Reuse::kSoon);
      while (fragment_.traits().remote && (column.Plan(rows, reads), reads.Fetch())) {
      }
      const auto builder = MakeBuilder(type, memory_);
      builder->Reserve(rows.size());
      column.Open(reads)->Read(rows, *builder);
      builder->Finish();
      return;
    } catch (const LimitError&) {
      if (rows.size() == 1) throw;
    }
    const uint64_t middle = rows.begin + rows.size() / 2;
    Decode(column, type, {rows.begin, middle});
    Decode(column, type, {middle, rows.end});
  }

  void LoadZones(const Column& column, const Type& type) const {
    ReadSet reads(memory_, Reuse::kSoon);
    for (size_t level = 0; level < column.zone_levels(); ++level) column.LoadZones(level, reads);
    if (type.id != TypeId::kStruct) return;
    for (size_t i = 0; i < type.children.size(); ++i) {
      if (const auto child = column.Child(i)) LoadZones(*child, *type.children[i].type);
    }
  }

  // Decoding passes over some bytes, such as those that only a take uses.
  void CheckBlocks(const CheckedRegions& checked) {
    static constexpr uint64_t kStep = 256 * kChecksumBlockSize;
    for (const Region& region : checked.regions) {
      Start(nullptr, [this, file = checked.file, region] {
        return Attempt([&] {
          for (uint64_t at = 0; at < region.size; at += kStep) {
            stop_.ThrowIfStopped();
            ReadSet(memory_, Reuse::kSoon)
                .Get(*file, region, {at, std::min(kStep, region.size - at)});
          }
        });
      });
    }
    AwaitAllBut(0);
  }

  Memory& memory_;
  const File& file_;
  std::shared_ptr<const Source> source_;
  const Fragment& fragment_;
  const StopToken& stop_;
  size_t threads_;
  std::vector<Problem> problems_;
  std::unordered_set<std::string> messages_;
  OrderedResults<std::optional<Problem>> results_;
};

}  // namespace

std::optional<Problem> FindProblem(std::string_view file_name, FunctionRef<void()> check) {
  try {
    check();
    return std::nullopt;
  } catch (const Error& error) {
    using enum ErrorCode;
    // A damaged size can pass for one that is beyond a limit.
    const ErrorCode code = error.code();
    if (code != kCorrupt && code != kUnsupported && code != kNotFound && code != kLimit) throw;
    std::string_view message = error.what();
    if (message.starts_with(Format("{}: ", file_name))) message.remove_prefix(file_name.size() + 2);
    return Problem{code, std::string(message)};
  }
}

FileVerdict VerifyFile(Context& context, const std::shared_ptr<InputFile>& input,
                       const StopToken& stop) {
  std::shared_ptr<const File> file;
  if (auto problem = FindProblem(input->name(), [&] { file = OpenFile(context, input); })) {
    return {.problems = {*std::move(problem)}};
  }
  return FileChecker(context, *file, stop).Run();
}

}  // namespace wimble
