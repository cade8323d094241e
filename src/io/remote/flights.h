// The reads of one remote file that are in flight. Neighbouring splits want the same segments, and
// tasks miss the same entry of the cache together, so each waits for the bytes that are on their
// way and asks only for the rest.
#pragma once

#include <list>
#include <span>
#include <vector>

#include "base/fork.h"
#include "base/function_ref.h"
#include "io/store.h"

namespace wimble::remote {

// Thread-safe.
class Flights {
 public:
  using Fetch = FunctionRef<void(std::span<const ReadRequest>)>;

  // Fills the requests, calling `fetch` for what no other read brings.
  void Read(std::span<const ReadRequest> requests, Fetch fetch);

 private:
  class Boarding;
  struct Flight;

  struct Passenger {
    ReadRequest request;
    Flight* flight;  // Null once that has ended.
    bool served = false;
  };

  struct Flight {
    ReadRequest request;
    uint64_t fork_generation;
    std::vector<Passenger*> passengers;
  };

  ForkSafeMutex mutex_;
  std::list<Flight> flights_;
};

}  // namespace wimble::remote
