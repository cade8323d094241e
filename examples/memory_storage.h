// A host's storage: files in a map.
#pragma once

#include <wimble/wimble.h>

#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <string>

class MemoryStorage {
 public:
  // The callbacks borrow this object.
  wimble_storage callbacks() {
    return {.user = this,
            .open = Open,
            .read = Read,
            .close = [](void*, void* file) { delete static_cast<Contents*>(file); },
            .list = List,
            .create = Create,
            .append = Append,
            .commit = Commit,
            .finish = [](void*, void* output) { delete static_cast<Output*>(output); },
            .remove = Remove};
  }

  void Put(const std::string& path, std::string bytes) {
    const std::lock_guard guard(mutex_);
    files_[path] = std::make_shared<const std::string>(std::move(bytes));
  }

 private:
  using Contents = std::shared_ptr<const std::string>;
  struct Output {
    std::string path;
    std::string bytes;
  };

  static MemoryStorage& Of(void* user) { return *static_cast<MemoryStorage*>(user); }

  static wimble_status Open(void* user, const char* path, void** file, uint64_t* size) noexcept {
    const std::lock_guard guard(Of(user).mutex_);
    const auto found = Of(user).files_.find(path);
    if (found == Of(user).files_.end()) {
      wimble_set_error("it is not in the map");
      return WIMBLE_NOT_FOUND;
    }
    *file = new (std::nothrow) Contents(found->second);
    *size = found->second->size();
    return *file != nullptr ? WIMBLE_OK : WIMBLE_LIMIT;
  }

  static wimble_status Read(void*, void* file, const wimble_read* ranges, size_t count) noexcept {
    const std::string& bytes = **static_cast<Contents*>(file);
    for (size_t i = 0; i < count; ++i) {
      std::memcpy(ranges[i].into, bytes.data() + ranges[i].offset, ranges[i].size);
    }
    return WIMBLE_OK;
  }

  static wimble_status List(void* user, const char* folder, bool any_depth, wimble_list_entry add,
                            void* list) noexcept {
    const std::lock_guard guard(Of(user).mutex_);
    const std::string prefix = std::string(folder) + '/';
    for (const auto& [path, bytes] : Of(user).files_) {
      const bool is_deeper = path.find('/', prefix.size()) != std::string::npos;
      if (path.starts_with(prefix) && (any_depth || !is_deeper)) {
        add(list, path.c_str() + prefix.size(), bytes->size(), /*modified_nanos=*/0);
      }
    }
    return WIMBLE_OK;
  }

  static wimble_status Create(void*, const char* path, void** output) noexcept {
    *output = new (std::nothrow) Output{path, {}};
    return *output != nullptr ? WIMBLE_OK : WIMBLE_LIMIT;
  }

  static wimble_status Append(void*, void* output, const void* bytes, size_t size) noexcept {
    static_cast<Output*>(output)->bytes.append(static_cast<const char*>(bytes), size);
    return WIMBLE_OK;
  }

  static wimble_status Commit(void* user, void* output, bool replace) noexcept {
    auto& [path, bytes] = *static_cast<Output*>(output);
    const std::lock_guard guard(Of(user).mutex_);
    if (!replace && Of(user).files_.contains(path)) return WIMBLE_CONFLICT;
    Of(user).files_[path] = std::make_shared<const std::string>(std::move(bytes));
    return WIMBLE_OK;
  }

  static wimble_status Remove(void* user, const char* path) noexcept {
    const std::lock_guard guard(Of(user).mutex_);
    Of(user).files_.erase(path);
    return WIMBLE_OK;
  }

  std::mutex mutex_;
  std::map<std::string, Contents> files_;
};
