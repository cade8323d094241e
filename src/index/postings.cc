#include "index/postings.h"

namespace wimble::index {

Postings Postings::Parse(Bytes bytes) {
  ByteReader in(bytes, "a set of rows");
  Postings rows;
  size_t whole_count = 0;
  for (auto left = in.Read<uint32_t>(); left > 0; --left) {
    const auto high = in.Read<uint32_t>();
    const Bytes set = in.Take(in.Read<uint32_t>());
    // Eight bytes stand for megabytes here, and no known writer puts even one in an index.
    if (set.empty() && ++whole_count > 16) throw UnsupportedError("too many whole fragments");
    Roaring lows = set.empty() ? Roaring::OfRange({0, uint64_t{1} << 32}) : Roaring::Parse(set);
    if (!lows.empty() && !rows.lows.emplace(high, std::move(lows)).second) {
      throw CorruptError("a set of rows lists {} twice", high);
    }
  }
  return rows;
}

std::string Postings::Serialize() const {
  std::string out;
  const auto put = [&](uint32_t word) { out.append(reinterpret_cast<char*>(&word), sizeof word); };
  put(lows.size());
  for (const auto& [high, set] : lows) {
    const std::string bytes = set.Serialize();
    put(high);
    put(bytes.size());
    out += bytes;
  }
  return out;
}

void Postings::Add(std::span<const uint64_t> rows) {
  for (size_t at = 0; at < rows.size();) {
    const uint32_t high = rows[at] >> 32;
    Roaring& set = lows[high];
    for (; at < rows.size() && rows[at] >> 32 == high; ++at) set.Add(rows[at]);
  }
}

void Postings::Add(Postings other) {
  lows.merge(other.lows);
  for (const auto& [high, set] : other.lows) {
    Roaring& own = lows[high];
    // Uniting copies both sides, so many small additions would cost their number squared.
    if (set.size() > own.size() / 64) {
      own = own.Unite(set);
    } else {
      set.VisitRuns([&](RowRange run) { own.AddRange(run); });
    }
  }
}

void Postings::Keep(const Postings& other) {
  for (auto& [high, set] : lows) {
    const auto theirs = other.lows.find(high);
    set = theirs == other.lows.end() ? Roaring() : set.Intersect(theirs->second);
  }
  std::erase_if(lows, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace wimble::index
