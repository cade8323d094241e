// An open Lance data file, as a fragment for the scan.
#pragma once

#include <memory>
#include <string>

#include "lance/container.h"
#include "scan/column.h"

namespace wimble::lance {

class Reader final : public Fragment {
 public:
  // Each column's pages are parsed when it is first opened.
  Reader(Context& context, std::shared_ptr<const Container> container);

  const Container& container() const { return *container_; }
  // The one that was written, if Wimble wrote the file, and otherwise Lance's own.
  const Schema& schema() const { return schema_; }

  const std::string& name() const override { return container_->file().input().name(); }
  uint64_t row_count() const override { return container_->row_count(); }
  AccessTraits traits() const override { return container_->file().traits(); }
  std::shared_ptr<const Column> OpenColumn(size_t index) const override;

 private:
  std::shared_ptr<const Container> container_;
  Schema schema_;
  CacheScope columns_;  // Apart from the container's cache, since they keep the container alive.
};

}  // namespace wimble::lance
