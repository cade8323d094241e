#include "table/upkeep/drop.h"

#include <set>

#include "base/task_queue.h"
#include "table/history.h"

namespace wimble::table {

void DropTable(const HomePtr& home, const StopToken& stop) {
  const Location& root = home->root;
  const Line main{home, std::nullopt};
  const std::vector<VersionName> versions = ListVersions(main);
  std::optional<std::string> witness;  // The manifest that shows it to be a table, which goes last.
  for (auto name = versions.rbegin(); name != versions.rend() && !witness; ++name) {
    try {
      OpenVersion(main, *name);
      witness = name->ToPath();
    } catch (const CorruptError&) {
      stop.Poll();
    }
  }
  const std::vector<FileInfo> files = root.store->ListTree(root.path);
  if (!witness && files.empty()) throw NotFoundError("{}: there is no table", root.uri());
  if (!witness) {
    throw InvalidArgumentError("{}: it has no manifest that can be read, so nothing was deleted",
                               root.uri());
  }
  ParallelFor(*home->context, stop, home->context->threads(), files.size(), [&](size_t i) {
    if (files[i].name != *witness) root.store->Delete(root.Join(files[i].name));
  });
  std::set<std::string> folders;
  for (const FileInfo& file : files) {
    const std::string path = root.Join(file.name);
    folders.insert(path.substr(0, path.rfind('/')));
  }
  for (const std::string& folder : folders) {
    stop.Poll();
    home->SyncDeletions(folder);
  }
  root.store->Delete(root.Join(*witness));
  home->SyncDeletions(root.Join("_versions"));
  root.store->DeleteEmptyFolder(root.path);
}

}  // namespace wimble::table
