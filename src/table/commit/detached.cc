#include "table/commit/detached.h"

#include "base/random.h"
#include "table/commit/apply.h"
#include "table/commit/publish.h"

namespace wimble::table {

TablePtr CommitDetached(Draft& draft, Operation operation, const CommitOptions& options) {
  const Table& base = draft.table();
  if (!base.exists()) throw NotFoundError("{}: no table was found there", base.folder().uri());
  if (base.naming() != ManifestNaming::kDescending) {
    throw InvalidArgumentError("a detached commit needs a table with enable_v2_manifest_paths");
  }
  if (auto* update = std::get_if<op::Update>(&operation)) CarryCreatedAt(base, *update);
  const Uuid uuid = options.uuid ? Uuid::Parse(*options.uuid) : Uuid::Random();
  Transaction transaction{base.version(), uuid.ToString(), options.properties,
                          std::move(operation)};
  Manifest manifest = Apply(base, transaction.operation);
  manifest.version = RandomBits() | uint64_t{1} << 63;
  TablePtr made = Publish(draft, std::move(manifest), transaction, Record(draft, transaction));
  if (!made) throw ConflictError("{}: the detached version's number is taken", base.folder().uri());
  return made;
}

}  // namespace wimble::table
