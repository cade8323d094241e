#include "table/commit/key_filter.h"

namespace wimble::table {

bool MayShareKeys(Bytes /*ours*/, Bytes /*theirs*/) { return true; }

}  // namespace wimble::table
