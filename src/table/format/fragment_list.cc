#include "table/format/fragment_list.h"

#include <algorithm>
#include <functional>
#include <protozero/pbf_reader.hpp>

#include "table/format/wire.h"

namespace wimble::table {
namespace {

using protozero::pbf_wire_type;
using protozero::tag_and_type;

constexpr uint32_t NumberTag(uint32_t field) { return tag_and_type(field, pbf_wire_type::varint); }
constexpr uint32_t BlobTag(uint32_t field) {
  return tag_and_type(field, pbf_wire_type::length_delimited);
}

void SkimDeletions(protozero::pbf_reader in, FragmentSummary& summary) {
  summary.has_deletions = true;
  while (in.next()) {
    summary.has_inline_deletions |= in.tag() == DeletionFields::kInline;
    if (in.tag_and_type() == NumberTag(DeletionFields::kRowCount)) {
      summary.deleted_rows = in.get_uint64();
    } else {
      in.skip();
    }
  }
}

FragmentSummary Skim(Bytes message) try {
  using F = FragmentFields;
  FragmentSummary summary{.message = message};
  for (protozero::pbf_reader in(AsText(message).data(), message.size()); in.next();) {
    if (in.tag_and_type() == NumberTag(F::kId)) {
      summary.id = in.get_uint64();
    } else if (in.tag_and_type() == NumberTag(F::kPhysicalRows)) {
      summary.physical_rows = in.get_uint64();
    } else if (in.tag_and_type() == BlobTag(F::kDeletions)) {
      SkimDeletions(in.get_message(), summary);
    } else {
      summary.has_row_ids |= in.tag() == F::kRowIds || in.tag() == F::kRowIdsInColumn;
      summary.has_hidden_columns |=
          in.tag() >= F::kRowIdsInColumn && in.tag() <= F::kCreatedAtInColumn;
      in.skip();
    }
  }
  if (summary.id > UINT32_MAX || summary.physical_rows > kMaxFragmentRows ||
      summary.deleted_rows > summary.physical_rows) {
    throw CorruptError("fragment {} cannot have {} rows, {} of them deleted", summary.id,
                       summary.physical_rows, summary.deleted_rows);
  }
  return summary;
} catch (const protozero::exception& error) {
  throw CorruptError("a fragment is malformed protobuf: {}", error.what());
}

bool Holds(const Buffer& owner, Bytes part) {
  return std::less_equal()(owner.data(), part.data()) &&
         std::less()(part.data(), owner.data() + owner.size());
}

}  // namespace

FragmentList::FragmentList(Buffer owner, std::span<const Bytes> messages)
    : owner_(std::move(owner)) {
  summaries_.reserve(messages.size());
  for (const Bytes message : messages) summaries_.push_back(Skim(message));
  if (!std::ranges::is_sorted(summaries_, {}, &FragmentSummary::id)) {
    std::ranges::sort(summaries_, {}, &FragmentSummary::id);
  }
  const auto twin = std::ranges::adjacent_find(summaries_, {}, &FragmentSummary::id);
  if (twin != summaries_.end()) throw CorruptError("two fragments have the ID {}", twin->id);
}

std::optional<size_t> FragmentList::Find(uint64_t id) const {
  const auto found = std::ranges::lower_bound(summaries_, id, {}, &FragmentSummary::id);
  if (found == summaries_.end() || found->id != id) return std::nullopt;
  return found - summaries_.begin();
}

FragmentEntry FragmentList::Entry(size_t position) const {
  const FragmentSummary& summary = summaries_[position];
  const Buffer message = Holds(owner_, summary.message)
                             ? Share(owner_, summary.message)
                             : Buffer::Own(std::string(AsText(summary.message)));
  return WithErrorContext([&] { return Format("fragment {}", summary.id); },
                          [&] { return FragmentEntry::Parse(message); });
}

std::vector<FragmentEntry> FragmentList::Entries() const {
  std::vector<FragmentEntry> entries;
  entries.reserve(size());
  for (size_t i = 0; i < size(); ++i) entries.push_back(Entry(i));
  return entries;
}

void FragmentList::Put(const FragmentEntry& fragment) {
  const FragmentSummary summary =
      Skim(added_.emplace_back(Buffer::Own(fragment.Serialize())).bytes());
  const auto place = std::ranges::lower_bound(summaries_, summary.id, {}, &FragmentSummary::id);
  if (place != summaries_.end() && place->id == summary.id) {
    *place = summary;
  } else {
    summaries_.insert(place, summary);
  }
}

void FragmentList::Remove(std::vector<uint64_t> ids) {
  std::ranges::sort(ids);
  std::erase_if(summaries_, [&](const FragmentSummary& summary) {
    return std::ranges::binary_search(ids, summary.id);
  });
}

}  // namespace wimble::table
