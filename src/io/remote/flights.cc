#include "io/remote/flights.h"

#include <algorithm>
#include <chrono>
#include <deque>

#include "base/interleave.h"

namespace wimble::remote {
namespace {

// Sharing less than this is not worth cutting a request in two.
constexpr uint64_t kLeastShared = uint64_t{64} << 10;
// A request grows to this size at most, and over gaps up to that one.
constexpr uint64_t kLargestFlight = uint64_t{4} << 20;
constexpr uint64_t kLargestFlightGap = uint64_t{1} << 20;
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

  void Enqueue(std::span<const ReadRequest> requests) {
    const std::lock_guard guard(all_.mutex_);
    if (std::exchange(all_.fork_generation_, ForkGeneration()) != ForkGeneration()) {
      all_.queue_.clear();  // Their threads stayed in the parent.
      all_.flights_.clear();
    }
    for (const ReadRequest& request : requests) {
      Passenger& passenger = passengers_.emplace_back(Passenger{request});
      passenger.queued = all_.queue_.emplace(request.offset, &passenger);
    }
  }

  // Finds a flight for all that nobody has taken along. Returns those that the caller must fetch.
  std::vector<ReadRequest> Depart() {
    const std::lock_guard guard(all_.mutex_);
    for (size_t i = 0, count = passengers_.size(); i < count; ++i) {
      if (!passengers_[i].queued) continue;
      Dequeue(passengers_[i]);
      Seat(std::exchange(passengers_[i].request, {}));
    }
    std::vector<ReadRequest> own;
    for (const auto flight : led_) own.push_back(flight->request);
    return own;
  }

  void Land(bool arrived) {
    for (const auto flight : std::exchange(led_, {})) {
      const std::lock_guard guard(all_.mutex_);
      for (Passenger* passenger : flight->passengers) {
        const ReadRequest& wanted = passenger->request;
        const ReadRequest brought = PartOf(flight->request, wanted.offset, EndOf(wanted));
        if (arrived && wanted.into.data() != brought.into.data())
          CopyBytes(wanted.into.data(), brought.into.data(), wanted.into.size());
        passenger->served = arrived;
        passenger->flight = nullptr;
      }
      all_.flights_.erase(flight);
    }
  }

  // Returns the parts that did not come.
  std::vector<ReadRequest> AwaitOthers() {
    for (const Clock::time_point start = Clock::now(); IsWaiting(start);) {
      TakeTurn(Transfer::Pump);
      CheckWaitStop();
    }
    Alight();
    std::vector<ReadRequest> unserved;
    for (const Passenger& passenger : passengers_) {
      if (!passenger.served && !passenger.request.into.empty())
        unserved.push_back(passenger.request);
    }
    return unserved;
  }

 private:
  void Dequeue(Passenger& passenger) { all_.queue_.erase(*std::exchange(passenger.queued, {})); }

  static void Embark(Passenger& passenger, Flight& flight) {
    flight.passengers.push_back(&passenger);
    passenger.flight = &flight;
  }

  Flight* FindFlight(const ReadRequest& request) const {
    const uint64_t least = std::min<uint64_t>(request.into.size(), kLeastShared);
    const auto found = std::ranges::find_if(all_.flights_, [&](const Flight& flight) {
      return std::max(request.offset, flight.request.offset) + least <=
             std::min(EndOf(request), EndOf(flight.request));
    });
    return found == all_.flights_.end() ? nullptr : &*found;
  }

  void Seat(const ReadRequest& request) {
    if (request.into.empty()) return;
    Flight* flight = FindFlight(request);
    if (flight == nullptr) return Lead(request);
    const uint64_t begin = std::max(request.offset, flight->request.offset);
    const uint64_t end = std::min(EndOf(request), EndOf(flight->request));
    Embark(passengers_.emplace_back(Passenger{PartOf(request, begin, end)}), *flight);
    Seat(PartOf(request, request.offset, begin));
    Seat(PartOf(request, end, EndOf(request)));
  }

  void Lead(const ReadRequest& request) {
    uint64_t end = EndOf(request);
    std::vector<Passenger*> others;
    for (auto next = all_.queue_.lower_bound(request.offset);
         next != all_.queue_.end() && next->first <= end + kLargestFlightGap; ++next) {
      const ReadRequest& wanted = next->second->request;
      if (EndOf(wanted) > std::max(end, request.offset + kLargestFlight) ||
          FindFlight(wanted) != nullptr)
        continue;
      end = std::max(end, EndOf(wanted));
      others.push_back(next->second);
    }
    Flight made{request, &last_pump_};
    if (const uint64_t size = end - request.offset; size != request.into.size()) {
      made.hold = std::make_unique_for_overwrite<uint8_t[]>(size);
      made.request.into = {made.hold.get(), size};
    }
    led_.reserve(led_.size() + 1);
    Flight& flight = *led_.emplace_back(all_.flights_.insert(all_.flights_.end(), std::move(made)));
    Embark(passengers_.emplace_back(Passenger{request}), flight);
    for (Passenger* other : others) {
      Embark(*other, flight);
      Dequeue(*other);
    }
  }

  bool IsWaiting(Clock::time_point since) const {
    const Clock::time_point stalled = Clock::now() - kPassengersPatience;
    const std::lock_guard guard(all_.mutex_);
    return std::ranges::any_of(passengers_, [&](const Passenger& passenger) {
      return passenger.flight != nullptr &&
             std::max(since, passenger.flight->last_pump->load()) > stalled;
    });
  }

  void Alight() {
    const std::lock_guard guard(all_.mutex_);
    for (Passenger& passenger : passengers_) {
      if (passenger.queued) Dequeue(passenger);
      if (Flight* flight = std::exchange(passenger.flight, nullptr)) {
        std::erase(flight->passengers, &passenger);
      }
    }
  }

  Flights& all_;
  const std::atomic<Clock::time_point>& last_pump_ = Transfer::LastPump();
  std::vector<std::list<Flight>::iterator> led_;
  std::deque<Passenger> passengers_;
};

void Flights::Read(std::span<const ReadRequest> requests, Fetch fetch) {
  Boarding boarding(*this);
  boarding.Enqueue(requests);
  YieldTurn();  // The thread's other tasks say what they want.
  fetch(boarding.Depart());
  boarding.Land(/*arrived=*/true);
  fetch(boarding.AwaitOthers());
}

}  // namespace wimble::remote
