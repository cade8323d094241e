#include "io/remote/curl.h"

#include <dlfcn.h>

#include "base/error.h"

namespace wimble::remote {
namespace {

// The first that signs a request with the payload hash that it is given.
constexpr unsigned kOldestCurl = 0x075700;

template <class Function>
Function FindSymbol(void* library, const char* name) {
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) throw UnsupportedError("object stores need libcurl 7.87 or later");
  return reinterpret_cast<Function>(symbol);
}

Curl OpenCurl() {
  void* library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) library = dlopen("libcurl-gnutls.so.4", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw UnsupportedError("object stores need libcurl, and libcurl.so.4 cannot be loaded");
  }
#define WIMBLE_CURL(name) FindSymbol<decltype(&curl_##name)>(library, "curl_" #name)
  const curl_version_info_data& found = *WIMBLE_CURL(version_info)(CURLVERSION_NOW);
  if (found.version_num < kOldestCurl) {
    throw UnsupportedError("object stores need libcurl 7.87 or later, not {}", found.version);
  }
  if (WIMBLE_CURL(global_init)(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
    throw StorageError("libcurl failed to start");
  }
  return {WIMBLE_CURL(easy_init),        WIMBLE_CURL(easy_cleanup),
          WIMBLE_CURL(easy_setopt),      WIMBLE_CURL(easy_getinfo),
          WIMBLE_CURL(easy_strerror),    WIMBLE_CURL(multi_init),
          WIMBLE_CURL(multi_cleanup),    WIMBLE_CURL(multi_setopt),
          WIMBLE_CURL(multi_add_handle), WIMBLE_CURL(multi_remove_handle),
          WIMBLE_CURL(multi_perform),    WIMBLE_CURL(multi_poll),
          WIMBLE_CURL(multi_info_read),  WIMBLE_CURL(slist_append),
          WIMBLE_CURL(slist_free_all),   found.version_num};
#undef WIMBLE_CURL
}

}  // namespace

const Curl& LoadCurl() {
  static const Curl curl = OpenCurl();
  return curl;
}

}  // namespace wimble::remote
