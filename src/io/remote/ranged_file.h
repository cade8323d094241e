// A file that is read by HTTP ranges.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/remote/http.h"
#include "io/store.h"

namespace wimble::remote {

// What a store knows about asking its server. Thread-safe.
class Server {
 public:
  virtual ~Server() = default;

  virtual std::string NameOf(const std::string& path) const = 0;  // Holds no secret.
  // Sends GETs of the file, whose URL and credentials it fills in.
  virtual std::vector<Reply> Get(const std::string& path, std::vector<Request> requests) = 0;
  // Throws the error that a failed reply stands for. `action` is such as "read it".
  [[noreturn]] virtual void Fail(const std::string& path, std::string_view action,
                                 const Reply& reply) = 0;
};

// One round of requests gives the size and the end of the file, which is kept. A read of a file
// that has since been replaced throws ConflictError.
std::shared_ptr<InputFile> OpenRanged(std::shared_ptr<Server> server, std::string path);

}  // namespace wimble::remote
