// One attempt at a request, on the connections of the thread that makes it.
#pragma once

#include <atomic>
#include <memory>

#include "io/remote/curl.h"
#include "io/remote/http.h"

namespace wimble::remote {

// Belongs to one thread. It starts when it is made, and destroying it drops it.
class Transfer {
 public:
  // Borrows the request.
  Transfer(const HttpSettings& settings, const Request& request);
  ~Transfer();
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  // Whether this thread may have another in flight.
  static bool HasRoom();
  // When this thread last advanced its transfers. Any thread may read it while this one lives.
  static const std::atomic<Clock::time_point>& LastPump();
  // Advances all of this thread's; see base/interleave.h.
  static void Pump(bool may_sleep) noexcept;

  bool finished() const { return finished_; }
  bool failure_may_pass() const { return failure_may_pass_; }
  Reply TakeReply() { return std::move(reply_); }

 private:
  using List = std::unique_ptr<curl_slist, void (*)(curl_slist*)>;

  template <class Value>
  void Set(CURLoption option, Value value);
  void Append(List& list, const std::string& line);
  void Configure(const HttpSettings& settings);
  void SetRequest();

  void TakeHeader(std::string_view line);
  bool TakeBody(std::string_view bytes);
  void Finish(CURLcode code);

  const Curl& curl_;
  const Request& request_;
  List headers_;
  List addresses_;
  std::unique_ptr<CURL, void (*)(CURL*)> handle_;
  CURLM* flying_in_ = nullptr;
  size_t sent_ = 0;
  Reply reply_;
  bool finished_ = false;
  bool failure_may_pass_ = false;
};

}  // namespace wimble::remote
