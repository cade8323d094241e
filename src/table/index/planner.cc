#include "table/index/planner.h"

#include "table/index/segments.h"

namespace wimble::table {
namespace {

// Finding a row in an index and fetching it costs about as much as scanning this many.
constexpr uint64_t kLocalRowsPerHit = 32;
constexpr uint64_t kRemoteRowsPerHit = 4;
// So few are cheap either way, and may spare whole fragments.
constexpr uint64_t kLeastBudget = 1 << 14;

struct IndexPlan {
  Preselection rows;
  std::string text;  // "AND([a > 1]@a_idx(BTree), [b = 'x']@b_idx(Bitmap))".
};

std::string JoinTexts(std::string_view name, const std::vector<std::string>& texts) {
  std::string joined;
  for (const std::string& text : texts) joined += (joined.empty() ? "" : ", ") + text;
  return texts.size() == 1 ? joined : Format("{}({})", name, joined);
}

// A fragment that only one side speaks for keeps that side's rows.
void Narrow(Preselection& ours, Preselection theirs) {
  for (auto& [id, rows] : ours.rows) {
    if (theirs.fragments.Contains(id)) rows = rows.Intersect(theirs.rows[id]);
  }
  for (auto& [id, rows] : theirs.rows) {
    if (!ours.fragments.Contains(id)) ours.rows[id] = std::move(rows);
  }
  std::erase_if(ours.rows, [](const auto& entry) { return entry.second.empty(); });
  ours.fragments = ours.fragments.Unite(theirs.fragments);
}

// A fragment that only one side speaks for must be scanned.
void Widen(Preselection& ours, const Preselection& theirs) {
  ours.fragments = ours.fragments.Intersect(theirs.fragments);
  for (const auto& [id, rows] : theirs.rows) ours.rows[id] = ours.rows[id].Unite(rows);
  std::erase_if(ours.rows,
                [&](const auto& entry) { return !ours.fragments.Contains(entry.first); });
}

class IndexPlanner {
 public:
  IndexPlanner(const Table& table, const Roaring& among, const StopToken& stop)
      : table_(table), among_(among), stop_(stop) {
    for (const IndexEntry& entry : table.manifest().indexes) {
      if (auto segment = IndexSegment::Of(table, entry)) segments_.push_back(std::move(*segment));
    }
    // A zone map names whole zones, so it is asked last.
    std::ranges::stable_partition(
        segments_, [](const IndexSegment& segment) { return &segment.kind() != &index::kZoneMap; });
  }

  std::optional<IndexPlan> Plan(const Condition& condition) const {
    if (!IsIndexed(condition)) return std::nullopt;
    return condition.kind == Condition::Kind::kPredicate ? PlanLeaf(condition)
                                                         : PlanJunction(condition);
  }

 private:
  // Opens nothing.
  bool IsIndexed(const Condition& condition) const {
    const auto is_indexed = [&](const Condition& term) { return IsIndexed(term); };
    if (condition.kind == Condition::Kind::kAnd) {
      return std::ranges::any_of(condition.terms, is_indexed);
    }
    if (condition.kind == Condition::Kind::kOr) {
      return !condition.terms.empty() && std::ranges::all_of(condition.terms, is_indexed);
    }
    return std::ranges::any_of(
        segments_, [&](const IndexSegment& segment) { return Answers(segment, condition); });
  }

  // A test that may throw is not asked, since an index also holds the values of deleted rows.
  bool Answers(const IndexSegment& segment, const Condition& leaf) const {
    if (leaf.kind != Condition::Kind::kPredicate || leaf.fallible ||
        leaf.field.size() != segment.field().size()) {
      return false;
    }
    const std::vector<SchemaField>* siblings = &table_.fields().fields;
    for (size_t depth = 0; depth < leaf.field.size(); ++depth) {
      const SchemaField* step = segment.field()[depth];
      if (static_cast<size_t>(step - siblings->data()) != leaf.field[depth]) return false;
      siblings = &step->children;
    }
    return SameType(*leaf.predicate.type, *segment.type());
  }

  uint64_t Budget(const Roaring& fragments) const {
    uint64_t rows = 0;
    for (const FragmentSummary& fragment : table_.fragments()) {
      if (fragments.Contains(fragment.id)) rows += fragment.physical_rows;
    }
    const bool is_local = table_.folder().origin.empty();
    return std::max(kLeastBudget, rows / (is_local ? kLocalRowsPerHit : kRemoteRowsPerHit));
  }

  // Each fragment is left to the first segment that covers it and does not decline.
  std::optional<IndexPlan> PlanLeaf(const Condition& leaf) const {
    Preselection found;
    std::vector<std::string> texts;
    for (const IndexSegment& segment : segments_) {
      if (!Answers(segment, leaf)) continue;
      Roaring open =
          CoveredFragments(table_, segment.entry()).Intersect(among_).Subtract(found.fragments);
      if (!open.empty()) open = open.Intersect(*segment.TrustedFragments());
      if (open.empty()) continue;
      auto hits = segment.Search({leaf.predicate, Budget(open), table_.memory(), stop_});
      if (!hits) continue;
      for (auto& [id, rows] : hits->lows) {
        if (!open.Contains(id)) continue;
        const uint64_t count =
            table_.fragments()[table_.fragments().Find(id).value()].physical_rows;
        found.rows[id] =
            rows.end() > count ? rows.Intersect(Roaring::OfRange({0, count})) : std::move(rows);
      }
      found.fragments = found.fragments.Unite(open);
      std::string text =
          Format("[{}]@{}({})", leaf.text, segment.entry().name, segment.kind().name);
      if (std::ranges::count(texts, text) == 0) texts.push_back(std::move(text));
    }
    if (texts.empty()) return std::nullopt;
    return IndexPlan{std::move(found), JoinTexts("OR", texts)};
  }

  std::optional<IndexPlan> PlanJunction(const Condition& junction) const {
    const bool is_and = junction.kind == Condition::Kind::kAnd;
    Preselection found;
    std::vector<std::string> texts;
    for (const Condition& term : junction.terms) {
      std::optional<IndexPlan> plan = Plan(term);
      if (!plan && !is_and) return std::nullopt;
      if (!plan) continue;
      if (is_and || texts.empty()) {
        Narrow(found, std::move(plan->rows));
      } else {
        Widen(found, plan->rows);
      }
      texts.push_back(std::move(plan->text));
    }
    if (found.fragments.empty()) return std::nullopt;
    return IndexPlan{std::move(found), JoinTexts(is_and ? "AND" : "OR", texts)};
  }

  const Table& table_;
  const Roaring& among_;
  const StopToken& stop_;
  std::vector<IndexSegment> segments_;
};

}  // namespace

std::shared_ptr<IndexedRows> IndexedRows::For(const TablePtr& table,
                                              const TableScanOptions& options) {
  if (!options.filter || !options.use_scalar_index || options.include_deleted_rows ||
      table->manifest().indexes.empty()) {
    return nullptr;
  }
  if (!options.fragments) return std::make_shared<IndexedRows>(table, FragmentIds(*table));

  // One that is not committed, or is from another version, may have the ID of other rows.
  Roaring among;
  Roaring strangers;
  for (const FragmentEntry& fragment : *options.fragments) {
    const std::optional<size_t> position = table->fragments().Find(fragment.id);
    if (!position) continue;
    const FragmentEntry own = table->fragments().Entry(*position);
    (own.files == fragment.files && own.deletions == fragment.deletions ? among : strangers)
        .Add(fragment.id);
  }
  return std::make_shared<IndexedRows>(table, among.Subtract(strangers));
}

void IndexedRows::Search(const StopToken& stop) {
  if (searched_.load(std::memory_order_acquire)) return;
  std::optional<IndexPlan> plan = IndexPlanner(*table_, among_, stop).Plan(filter_);
  if (plan) {
    Preselection& found = plan->rows;
    uint64_t count = 0;
    for (const auto& [id, rows] : found.rows) count += rows.size();
    found.explanation = Format(
        "ScalarIndexQuery: query={} rows={} fragments_ruled_out={} fragments_not_covered={}\n",
        plan->text, count, found.fragments.size() - found.rows.size(),
        among_.size() - found.fragments.size());
  }
  const std::lock_guard guard(mutex_);
  if (searched_.load(std::memory_order_relaxed)) return;
  if (plan) found_ = std::move(plan->rows);
  searched_.store(true, std::memory_order_release);
}

}  // namespace wimble::table
