// The fuzzers. Each feeds any bytes to one parser, and uses whatever it accepts. An Error is a fine
// answer; any other exception, a malformed array, a hang or a large allocation outside the budget
// is a finding.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/context.h"
#include "scan/scanner.h"

namespace wimble::fuzz {

void FuzzFile(Bytes input);
void FuzzPco(Bytes input);
void FuzzSql(Bytes input);
void FuzzArrowExpression(Bytes input);
void FuzzRoaring(Bytes input);
void FuzzRowIds(Bytes input);
void FuzzDeletionFile(Bytes input);
void FuzzJsonb(Bytes input);
void FuzzManifest(Bytes input);
void FuzzTable(Bytes input);

// One thread, and a budget of 64 MiB.
const std::shared_ptr<Context>& SmallContext();

// Aborts unless `holds`.
void Require(bool holds, std::string_view what);
// Aborts unless it is valid Arrow of this type, UTF-8 included.
void RequireValid(const Array& array, const Type& type);

// Returns false if `action` throws an Error.
template <class Action>
bool Succeeds(const Action& action) {
  try {
    action();
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Scans, filters and takes a bounded number of rows and columns.
void Exercise(const std::shared_ptr<const Source>& source, uint64_t seed);

// Makes a Wimble file's metadata match its checksum again, so that damage reaches the parsers.
std::string Resealed(std::string file);

}  // namespace wimble::fuzz
