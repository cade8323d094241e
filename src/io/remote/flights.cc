#include "io/remote/flights.h"

#include <algorithm>
#include <chrono>
#include <deque>

#include "base/interleave.h"
#include "io/remote/transfer.h"

namespace wimble::remote {
namespace {

// Sharing less than this is not worth cutting a request in two.
constexpr uint64_t kLeastShared = uint64_t{64} << 10;
// A flight advances only while its own thread waits, and that thread may be held up elsewhere.
constexpr auto kPassengersPatience = std::chrono::seconds(3);

uint64_t EndOf(const ReadRequest& request) { return request.offset + request.into.size(); }

ReadRequest PartOf(const ReadRequest& request, uint64_t begin, uint64_t end) {
  return {begin, request.into.subspan(begin - request.offset, end - begin)};
}

}  // namespace

// One call's part in the flights: those that it leads, and those that it has joined.
class Flights::Boarding {
 public:
  explicit Boarding(Flights& all) : all_(all) {}
  Boarding(const Boarding&) = delete;
  Boarding& operator=(const Boarding&) = delete;
  ~Boarding() {
    Land(/*arrived=*/false);
    Alight();
  }

  // Returns the parts that the caller must fetch itself.
  std::vector<ReadRequest> Board(std::span<const ReadRequest> requests) {
    std::vector<ReadRequest> own;
    std::vector<ReadRequest> rest(requests.rbegin(), requests.rend());
    const std::lock_guard guard(all_.mutex_);
    while (!rest.empty()) {
      const ReadRequest request = rest.back();
      rest.pop_back();
      if (request.into.empty()) continue;
      if (const Passenger* joined = Join(request)) {
        rest.push_back(PartOf(request, EndOf(joined->request), EndOf(request)));
        rest.push_back(PartOf(request, request.offset, joined->request.offset));
      } else {
        own.push_back(request);
        led_.reserve(own.capacity());
        led_.push_back(all_.flights_.insert(all_.flights_.end(), {request, ForkGeneration()}));
      }
    }
    return own;
  }

  void Land(bool arrived) {
    for (const auto flight : std::exchange(led_, {})) {
      const std::lock_guard guard(all_.mutex_);
      for (Passenger* passenger : flight->passengers) {
        const ReadRequest& wanted = passenger->request;
        const ReadRequest brought = PartOf(flight->request, wanted.offset, EndOf(wanted));
        if (arrived) CopyBytes(wanted.into.data(), brought.into.data(), wanted.into.size());
        passenger->served = arrived;
        passenger->flight = nullptr;
      }
      all_.flights_.erase(flight);
    }
  }

  // Returns the parts that did not come.
  std::vector<ReadRequest> AwaitJoined() {
    const auto deadline = std::chrono::steady_clock::now() + kPassengersPatience;
    while (IsWaiting() && std::chrono::steady_clock::now() < deadline) {
      TakeTurn(Transfer::Pump);
      CheckWaitStop();
    }
    Alight();
    std::vector<ReadRequest> unserved;
    for (const Passenger& passenger : joined_) {
      if (!passenger.served) unserved.push_back(passenger.request);
    }
    return unserved;
  }

 private:
  const Passenger* Join(const ReadRequest& request) {
    const uint64_t least = std::min<uint64_t>(request.into.size(), kLeastShared);
    for (Flight& flight : all_.flights_) {
      const uint64_t begin = std::max(request.offset, flight.request.offset);
      const uint64_t end = std::min(EndOf(request), EndOf(flight.request));
      if (begin + least > end || flight.fork_generation != ForkGeneration()) continue;
      Passenger& passenger = joined_.emplace_back(Passenger{PartOf(request, begin, end), &flight});
      return flight.passengers.emplace_back(&passenger);
    }
    return nullptr;
  }

  bool IsWaiting() const {
    const std::lock_guard guard(all_.mutex_);
    return std::ranges::any_of(joined_, &Passenger::flight);
  }

  void Alight() {
    const std::lock_guard guard(all_.mutex_);
    for (Passenger& passenger : joined_) {
      if (Flight* flight = std::exchange(passenger.flight, nullptr)) {
        std::erase(flight->passengers, &passenger);
      }
    }
  }

  Flights& all_;
  std::vector<std::list<Flight>::iterator> led_;
  std::deque<Passenger> joined_;
};

void Flights::Read(std::span<const ReadRequest> requests, Fetch fetch) {
  Boarding boarding(*this);
  fetch(boarding.Board(requests));
  boarding.Land(/*arrived=*/true);
  fetch(boarding.AwaitJoined());
}

}  // namespace wimble::remote
