#include "io/remote/http.h"

#include <algorithm>
#include <deque>

#include "base/format.h"
#include "base/interleave.h"
#include "base/parse_number.h"
#include "base/random.h"
#include "io/remote/transfer.h"

namespace wimble::remote {
namespace {

constexpr Milliseconds kFirstBackoff{100};
constexpr Milliseconds kLongestBackoff{5'000};
constexpr Milliseconds kBriefTimeout{2'000};

bool IsPassingStatus(int status) {
  return status == 408 || status == 429 || (status / 100 == 5 && status != 501 && status != 505);
}

// Doubles each time, and is spread so that writers who failed together do not return together.
Milliseconds Backoff(uint64_t failures, const Reply& reply) {
  const Milliseconds most =
      std::min(kLongestBackoff, kFirstBackoff * (1 << std::min<uint64_t>(failures - 1, 10)));
  const Milliseconds spread(most.count() / 2 + RandomBits() % (most.count() / 2));
  const uint64_t asked = ParseWholeText<uint64_t>(reply.header("retry-after")).value_or(0);
  return std::max(spread, Milliseconds(1000 * std::min<uint64_t>(asked, 30)));
}

class Batch {
 public:
  Batch(const HttpSettings& settings, std::span<const Request> requests,
        bool (*is_passing)(const Request&, const Reply&))
      : settings_(settings),
        requests_(requests),
        is_passing_(is_passing),
        replies_(requests.size()) {
    for (size_t i = 0; i < requests.size(); ++i) waiting_.push_back({i});
  }

  // Returns whether every request has its last reply.
  bool Advance() {
    std::erase_if(flying_, [&](Attempt& attempt) {
      if (!attempt.transfer->finished()) return false;
      Judge(attempt);
      return true;
    });
    Launch();
    return waiting_.empty() && flying_.empty();
  }

  std::vector<Reply> TakeReplies() { return std::move(replies_); }

 private:
  struct Attempt {
    size_t index;
    uint64_t failures = 0;
    Clock::time_point due;
    std::unique_ptr<Transfer> transfer;
  };

  // Retries come first, so that a store that is down is given up after one round of them.
  void Launch() {
    const Clock::time_point now = Clock::now();
    for (auto next = waiting_.begin(); next != waiting_.end() && Transfer::HasRoom();) {
      if (next->due > now) {
        ++next;
        continue;
      }
      next->transfer = std::make_unique<Transfer>(settings_, requests_[next->index]);
      flying_.push_back(std::move(*next));
      next = waiting_.erase(next);
    }
  }

  void Judge(const Attempt& attempt) {
    Reply& reply = replies_[attempt.index];
    const bool was_in_doubt = reply.in_doubt;
    reply = attempt.transfer->TakeReply();
    const bool named = is_passing_ != nullptr && is_passing_(requests_[attempt.index], reply);
    reply.in_doubt |= was_in_doubt || reply.status / 100 == 5 || (named && reply.ok());
    if (!named && !IsPassingStatus(reply.status) && !attempt.transfer->failure_may_pass()) return;
    const uint64_t failures = attempt.failures + 1;
    const Clock::time_point due = Clock::now() + Backoff(failures, reply);
    if (failures <= settings_.retries && due - start_ <= settings_.retry_timeout) {
      waiting_.push_front({attempt.index, failures, due});
      return;
    }
    // Those that were never sent share its fate.
    std::erase_if(waiting_, [&](const Attempt& other) {
      if (other.failures == 0) replies_[other.index].failure = reply.Describe();
      return other.failures == 0;
    });
  }

  const HttpSettings& settings_;
  std::span<const Request> requests_;
  bool (*is_passing_)(const Request&, const Reply&);
  const Clock::time_point start_ = Clock::now();
  std::vector<Reply> replies_;
  std::deque<Attempt> waiting_;
  std::vector<Attempt> flying_;
};

}  // namespace

std::string_view Reply::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

std::string Reply::Describe() const {
  return status == 0 ? failure : Format("HTTP status {}", status);
}

std::vector<Reply> Exchange(const HttpSettings& settings, std::span<const Request> requests,
                            Patience patience, bool (*is_passing)(const Request&, const Reply&)) {
  std::optional<HttpSettings> brief;
  if (patience == Patience::kBrief) {
    brief = settings;
    brief->retries = std::min<uint64_t>(settings.retries, 3);
    brief->timeout = brief->retry_timeout = kBriefTimeout;
  }
  Batch batch(brief ? *brief : settings, requests, is_passing);
  while (!batch.Advance()) {
    TakeTurn(Transfer::Pump);
    if (patience == Patience::kStoppable) CheckWaitStop();
  }
  return batch.TakeReplies();
}

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string_view TrimSpaces(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpaces)));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

}  // namespace wimble::remote
