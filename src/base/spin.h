// Brief waiting without the kernel. Waking a sleeping thread takes tens of microseconds, which is
// longer than most of the engine's waits.
#pragma once

#include <chrono>
#include <mutex>

namespace wimble {

inline void RelaxCpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Returns whether `ready()` came true within `patience`.
template <class Ready>
bool SpinUntil(std::chrono::microseconds patience, const Ready& ready) {
  if (ready()) return true;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  do {
    for (int i = 0; i < 16; ++i) {
      RelaxCpu();
      if (ready()) return true;
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

// For a mutex that is only ever held briefly.
inline void LockEagerly(std::mutex& mutex) {
  if (!SpinUntil(std::chrono::microseconds(5), [&] { return mutex.try_lock(); })) mutex.lock();
}

}  // namespace wimble
