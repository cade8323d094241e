// Finds the plug-in, and keeps each device that it opens. Neither is ever let go of: the CUDA
// runtime cannot be unloaded, and has ended by the time that statics are destroyed.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "cuda/device.h"

namespace wimble::cuda {
namespace {

constexpr const char* kPluginName = "libwimble_cuda.so";

std::string PluginPath() {
  const char* chosen = std::getenv("WIMBLE_CUDA_LIBRARY");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  Dl_info engine{};
  if (dladdr(kPluginName, &engine) == 0 || engine.dli_fname == nullptr) return kPluginName;
  const std::unique_ptr<char, void (*)(void*)> own(realpath(engine.dli_fname, nullptr), std::free);
  if (!own) return kPluginName;
  std::string beside = own.get();
  beside.replace(beside.rfind('/') + 1, std::string::npos, kPluginName);
  return access(beside.c_str(), F_OK) == 0 ? beside : kPluginName;
}

std::unique_ptr<Driver> OpenDriver(const std::string& path, int index) {
  void* plugin = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr) {
    throw UnsupportedError(
        "decoding on a GPU needs the plug-in that -DWIMBLE_CUDA=ON builds, which did not load: {}",
        dlerror());
  }
  const auto version =
      reinterpret_cast<decltype(&WimbleDriverVersion)>(dlsym(plugin, "WimbleDriverVersion"));
  const auto open =
      reinterpret_cast<decltype(&WimbleOpenDriver)>(dlsym(plugin, "WimbleOpenDriver"));
  if (version == nullptr || open == nullptr || version() != kDriverVersion) {
    throw UnsupportedError("{} is not the GPU plug-in of this release of Wimble", path);
  }
  Driver* driver = nullptr;
  Status status;
  open(index, &driver, &status);
  if (status.ok()) return std::unique_ptr<Driver>(driver);
  const std::string message = Format("GPU {} cannot be used: {}", index, status.message);
  if (status.code == Status::Code::kNoMemory) throw LimitError("{}", message);
  throw UnsupportedError("{}", message);
}

struct OpenDevices {
  ForkSafeMutex mutex;
  std::map<std::pair<std::string, int>, std::shared_ptr<Device>> by_plugin_and_index;
};

}  // namespace

std::shared_ptr<Device> Device::Open(int index) {
  if (index < 0) throw InvalidArgumentError("device must be at least 0, not {}", index);
  static auto& devices = *new OpenDevices;
  const std::pair key(PluginPath(), index);
  {
    const std::lock_guard lock(devices.mutex);
    const auto found = devices.by_plugin_and_index.find(key);
    if (found != devices.by_plugin_and_index.end()) return found->second;
  }
  const auto opened = std::make_shared<Device>(OpenDriver(key.first, index), index);
  const std::lock_guard lock(devices.mutex);
  return devices.by_plugin_and_index.try_emplace(key, opened).first->second;
}

}  // namespace wimble::cuda
