#include "table/settings.h"
#include "table/upkeep/cleanup.h"

namespace wimble::table {
namespace {

std::optional<CleanupOptions> DueCleanup(const Table& table) {
  const Settings settings(table.manifest().config, "lance.auto_cleanup.");
  const std::optional<uint64_t> interval = settings.Count("interval");
  if (!interval || (*interval != 0 && table.version() % *interval != 0)) return std::nullopt;
  // These thin the history by rules that Wimble does not follow, so it might remove too much.
  if (settings.Text("policy") != nullptr || settings.Text("keep_one.per_interval") != nullptr) {
    return std::nullopt;
  }
  return CleanupOptions{.older_than = settings.Duration("older_than"),
                        .retain_versions = settings.Count("retain_versions"),
                        .fail_if_tagged = false,
                        .deletes_per_second = settings.Count("delete_rate_limit")};
}

}  // namespace

void CleanUpIfDue(const Table& committed) {
  try {
    if (const auto options = DueCleanup(committed)) CleanUp(committed.line(), *options, {});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The commit has landed and must not seem to have failed. The next cleanup does the work.
  }
}

}  // namespace wimble::table
