// The primary keys that an upsert inserted, as its transaction records them, so that two concurrent
// upserts of one new key cannot both land.
#pragma once

#include "base/bytes.h"

namespace wimble::table {

// False only if the two filters certainly hold no key in common. Neither is empty.
bool MayShareKeys(Bytes ours, Bytes theirs);

}  // namespace wimble::table
