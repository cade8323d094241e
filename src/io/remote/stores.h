// The stores that are reached over HTTP. Locating one sends nothing.
#pragma once

#include <string_view>

#include "io/location.h"

namespace wimble::remote {

// `rest` is what follows "s3://": a bucket, and a key that is taken literally.
Location LocateInS3(std::string_view rest, const StorageOptions& options);

// Read-only. The URL's password and query stay inside the store, and go with every request.
Location LocateOnWeb(std::string_view scheme, std::string_view rest, const StorageOptions& options);

}  // namespace wimble::remote
