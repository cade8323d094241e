// Whether an operation may follow another that has landed since it was worked out.
//
//   ours \ theirs    Append Delete Update Rewrite Merge Project Index Replace Overwrite, Restore
//   Append             .      .      .      .       a      a      .      .      X
//   Delete             .      b      b      f       R      .      .      f      X
//   Update             .      b      b,k    f       R      a      .      f      X
//   Rewrite            .      f      f      f       R      .      f      f      X
//   Merge              R      R      R      R       R      R      .      R      X
//   Project            a      .      a      .       R      R      .      a      X
//   CreateIndex        .      .      .      f       c      c      n      .      X
//   DataReplacement    .      .      f      f       R      a      .      f      X
//   Overwrite          .      .      .      .       .      .      .      .      R after Overwrite
//
//   .  proceeds             R  must be worked out again      X  fails
//   f  R on a shared fragment                                n  R on a shared name
//   b  on a shared fragment, merges the deletions if no row is in both and no file changed; else R
//   a  R unless the new rows fit the new schema              c  R if the indexed column is gone
//   k  R if both may have inserted the same primary key
#pragma once

#include "table/draft.h"
#include "table/format/transaction.h"

namespace wimble::table {

// Judges `ours`, worked out from `base`, against one later version. Throws RetryableConflict or
// ConflictError.
void CheckConflict(const Table& base, const Operation& ours, const Table& landed);
// The same against later versions that cleanup has removed, given the next one that remains.
void CheckAcrossGap(const Table& base, const Operation& ours, const Table& landed);

// Moves `ours` from `from` to `to`, once every version between them has been judged. It may write
// deletion files. Throws RetryableConflict if the two changed the same rows.
void Rebase(Draft& draft, const Table& from, const Table& to, Operation& ours);

}  // namespace wimble::table
