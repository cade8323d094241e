// The reads of one remote file that are wanted or in flight. Neighbouring splits want the same
// bytes or adjoining ones, so a request takes along those that wait beside it, and nobody asks for
// what is already on its way.
#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/fork.h"
#include "base/function_ref.h"
#include "io/remote/transfer.h"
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
  struct Passenger;
  using Queue = std::multimap<uint64_t, Passenger*>;  // By offset.

  struct Passenger {
    ReadRequest request;
    std::optional<Queue::iterator> queued;
    Flight* flight = nullptr;  // While it is aboard.
    bool served = false;
  };

  struct Flight {
    ReadRequest request;
    const std::atomic<Clock::time_point>* last_pump;  // Of the thread that leads it.
    std::unique_ptr<uint8_t[]> hold;                  // Null if it fills its leader's own buffer.
    std::vector<Passenger*> passengers;
  };

  ForkSafeMutex mutex_;
  uint64_t fork_generation_ = ForkGeneration();
  Queue queue_;
  std::list<Flight> flights_;
};

}  // namespace wimble::remote
