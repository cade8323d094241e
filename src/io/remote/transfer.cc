#include "io/remote/transfer.h"

#include <algorithm>
#include <system_error>

#include "base/error.h"
#include "base/executor.h"
#include "base/fork.h"
#include "base/parse_number.h"
#include "io/remote/addresses.h"

namespace wimble::remote {
namespace {

// libcurl takes its numbers as this type.
using Long = long;  // NOLINT(google-runtime-int)

constexpr Milliseconds kLongestSleep{10};
constexpr Long kStallSeconds = 30;
constexpr Long kTransferBufferSize = 256 << 10;
// What may be held of a body that was not asked for by range: a listing, or a whole small file.
constexpr size_t kLargestBody = size_t{256} << 20;

// All threads together stay well under the usual limit of 1,024 descriptors.
size_t ConnectionsPerThread() {
  static const size_t count = std::clamp<size_t>(512 / AvailableProcessors(), 8, 64);
  return count;
}

// One thread's. The child of a fork leaves its parent's untouched, since they share the sockets.
class Connections {
 public:
  Connections() = default;
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections() {
    if (multi_ != nullptr && generation_ == ForkGeneration()) LoadCurl().multi_cleanup(multi_);
  }

  static Connections& OfThisThread() {
    thread_local Connections connections;
    if (connections.multi_ == nullptr || connections.generation_ != ForkGeneration()) {
      connections.Reset();
    }
    return connections;
  }

  CURLM* multi() const { return multi_; }
  size_t in_flight = 0;
  std::atomic<Clock::time_point> last_pump;

 private:
  void Reset() {
    generation_ = ForkGeneration();
    in_flight = 0;
    multi_ = LoadCurl().multi_init();
    if (multi_ == nullptr) throw LimitError("libcurl has no memory or no descriptors left");
    LoadCurl().multi_setopt(multi_, CURLMOPT_MAXCONNECTS,
                            static_cast<Long>(ConnectionsPerThread()));
  }

  CURLM* multi_ = nullptr;
  uint64_t generation_ = 0;
};

bool MayPass(CURLcode code) {
  switch (code) {
    case CURLE_COULDNT_CONNECT:
    case CURLE_GOT_NOTHING:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_SEND_FAIL_REWIND:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_WEIRD_SERVER_REPLY:
      return true;
    default:
      return false;
  }
}

}  // namespace

Transfer::Transfer(const HttpSettings& settings, const Request& request)
    : curl_(LoadCurl()),
      request_(request),
      headers_(nullptr, curl_.slist_free_all),
      addresses_(nullptr, curl_.slist_free_all),
      handle_(curl_.easy_init(), curl_.easy_cleanup) {
  if (!handle_) throw LimitError("libcurl has no memory left");
  const Addresses addresses = LookUpHost(settings, request.url);
  if (!addresses.failure.empty()) {
    reply_.failure = addresses.failure;
    failure_may_pass_ = addresses.failure_may_pass;
    finished_ = true;
    return;
  }
  if (!addresses.entry.empty()) Append(addresses_, addresses.entry);
  Configure(settings);
  SetRequest();
  Connections& connections = Connections::OfThisThread();
  if (curl_.multi_add_handle(connections.multi(), handle_.get()) != CURLM_OK) {
    throw StorageError("libcurl cannot start a request");
  }
  flying_in_ = connections.multi();
  ++connections.in_flight;
}

Transfer::~Transfer() {
  if (flying_in_ == nullptr) return;
  curl_.multi_remove_handle(flying_in_, handle_.get());
  --Connections::OfThisThread().in_flight;
}

bool Transfer::HasRoom() { return Connections::OfThisThread().in_flight < ConnectionsPerThread(); }

const std::atomic<Clock::time_point>& Transfer::LastPump() {
  return Connections::OfThisThread().last_pump;
}

void Transfer::Pump(bool may_sleep) noexcept {
  const Curl& curl = LoadCurl();
  CURLM* multi = Connections::OfThisThread().multi();
  const Clock::time_point start = Clock::now();
  const Clock::time_point end = start + kLongestSleep;
  Connections::OfThisThread().last_pump = start;
  while (true) {
    int count = 0;
    curl.multi_perform(multi, &count);
    while (const CURLMsg* message = curl.multi_info_read(multi, &count)) {
      Transfer* transfer = nullptr;
      curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
      transfer->Finish(message->data.result);
      may_sleep = false;
    }
    if (!may_sleep || Clock::now() >= end) return;
    curl.multi_poll(multi, nullptr, 0, kLongestSleep.count(), nullptr);
  }
}

template <class Value>
void Transfer::Set(CURLoption option, Value value) {
  if (const CURLcode code = curl_.easy_setopt(handle_.get(), option, value); code != CURLE_OK) {
    throw UnsupportedError("libcurl refuses option {}: {}", static_cast<int>(option),
                           curl_.easy_strerror(code));
  }
}

void Transfer::Append(List& list, const std::string& line) {
  curl_slist* longer = curl_.slist_append(list.get(), line.c_str());
  if (longer == nullptr) throw LimitError("libcurl has no memory left");
  if (!list) list.reset(longer);
}

void Transfer::Configure(const HttpSettings& settings) {
  Set(CURLOPT_PRIVATE, this);
  Set(CURLOPT_NOSIGNAL, Long{1});
  Set(CURLOPT_RESOLVE, addresses_.get());
  Set(CURLOPT_PROTOCOLS_STR, "http,https");
  // Requests go side by side on separate connections, each with a window of its own.
  Set(CURLOPT_HTTP_VERSION, Long{CURL_HTTP_VERSION_1_1});
  Set(CURLOPT_BUFFERSIZE, kTransferBufferSize);
  Set(CURLOPT_USERAGENT, settings.user_agent.c_str());
  Set(CURLOPT_CONNECTTIMEOUT_MS, Long{settings.connect_timeout.count()});
  if (settings.timeout) {
    Set(CURLOPT_TIMEOUT_MS, Long{settings.timeout->count()});
  } else {
    Set(CURLOPT_LOW_SPEED_LIMIT, Long{1});
    Set(CURLOPT_LOW_SPEED_TIME, kStallSeconds);
  }
  if (!settings.check_certificates) {
    Set(CURLOPT_SSL_VERIFYPEER, Long{0});
    Set(CURLOPT_SSL_VERIFYHOST, Long{0});
  }
  if (!settings.ca_file.empty()) Set(CURLOPT_CAINFO, settings.ca_file.c_str());
  if (settings.proxy) Set(CURLOPT_PROXY, settings.proxy->c_str());
  if (!settings.proxy_excludes.empty()) Set(CURLOPT_NOPROXY, settings.proxy_excludes.c_str());
  if (settings.follow_redirects) {
    Set(CURLOPT_FOLLOWLOCATION, Long{1});
    Set(CURLOPT_MAXREDIRS, Long{10});
    Set(CURLOPT_REDIR_PROTOCOLS_STR, request_.url.starts_with("https") ? "https" : "http,https");
  }
}

void Transfer::SetRequest() {
  Set(CURLOPT_URL, request_.url.c_str());
  for (const std::string& header : request_.headers) Append(headers_, header);
  if (request_.method == "HEAD") {
    Set(CURLOPT_NOBODY, Long{1});
  } else if (request_.method != "GET") {
    Set(CURLOPT_CUSTOMREQUEST, std::string(request_.method).c_str());
  }
  if (request_.method == "PUT" || request_.method == "POST") {
    // Waiting for leave to send would cost a round trip. The header that asks for it stays, since
    // libcurl 7.88 signs one that it is told to drop.
    Set(CURLOPT_EXPECT_100_TIMEOUT_MS, Long{0});
    Set(CURLOPT_UPLOAD, Long{1});
    Set(CURLOPT_UPLOAD_BUFFERSIZE, kTransferBufferSize);
    Set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    Set(CURLOPT_READDATA, this);
    Set(
        CURLOPT_READFUNCTION, +[](char* into, size_t /*one*/, size_t size, void* context) {
          Transfer& self = *static_cast<Transfer*>(context);
          size = std::min(size, self.request_.body.size() - self.sent_);
          CopyBytes(into, self.request_.body.data() + self.sent_, size);
          self.sent_ += size;
          return size;
        });
  }
  if (const std::optional<Signer>& signer = request_.signer) {
    Append(headers_, "x-amz-content-sha256: UNSIGNED-PAYLOAD");
    Set(CURLOPT_AWS_SIGV4, Format("aws:amz:{}:s3", signer->region).c_str());
    Set(CURLOPT_USERNAME, signer->key_id.c_str());
    Set(CURLOPT_PASSWORD, signer->secret.c_str());
  }
  Set(CURLOPT_HTTPHEADER, headers_.get());
  // No exception may pass through libcurl; a short count fails the transfer instead.
  Set(CURLOPT_HEADERDATA, this);
  Set(
      CURLOPT_HEADERFUNCTION, +[](char* line, size_t /*one*/, size_t size, void* self) -> size_t {
        try {
          static_cast<Transfer*>(self)->TakeHeader({line, size});
          return size;
        } catch (const std::bad_alloc&) {
          return 0;
        }
      });
  Set(CURLOPT_WRITEDATA, this);
  Set(
      CURLOPT_WRITEFUNCTION, +[](char* bytes, size_t /*one*/, size_t size, void* self) -> size_t {
        try {
          return static_cast<Transfer*>(self)->TakeBody({bytes, size}) ? size : 0;
        } catch (const std::bad_alloc&) {
          return 0;
        }
      });
}

void Transfer::TakeHeader(std::string_view line) {
  if (line.starts_with("HTTP/")) {  // Another reply begins, as after a redirect.
    reply_ = {};
    const std::string_view rest = TrimSpaces(line.substr(std::min(line.size(), line.find(' '))));
    reply_.status = static_cast<int>(ParseWholeText<uint64_t>(rest.substr(0, 3)).value_or(0));
  } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    reply_.headers[LowerCase(line.substr(0, colon))] = TrimSpaces(line.substr(colon + 1));
  }
}

bool Transfer::TakeBody(std::string_view bytes) {
  if (request_.into.empty() || !reply_.ok()) {
    if (bytes.size() > kLargestBody - reply_.body.size()) {
      reply_.failure = "the server sends the whole file for a range, and it is too large to hold";
      return false;
    }
    reply_.body += bytes;
    return true;
  }
  if (reply_.status != 206 || bytes.size() > request_.into.size() - reply_.received) {
    reply_.failure = "the server did not send the range that was asked for";
    return false;
  }
  CopyBytes(request_.into.data() + reply_.received, bytes.data(), bytes.size());
  reply_.received += bytes.size();
  return true;
}

void Transfer::Finish(CURLcode code) {
  Long request_size = 0;
  Long system_error = 0;
  curl_.easy_getinfo(handle_.get(), CURLINFO_REQUEST_SIZE, &request_size);
  curl_.easy_getinfo(handle_.get(), CURLINFO_OS_ERRNO, &system_error);
  curl_.multi_remove_handle(std::exchange(flying_in_, nullptr), handle_.get());
  --Connections::OfThisThread().in_flight;
  finished_ = true;
  if (code == CURLE_OK) return;
  // libcurl's longer messages may quote the URL, and so a password.
  if (reply_.failure.empty()) reply_.failure = curl_.easy_strerror(code);
  if (system_error != 0) {
    reply_.failure += ": " + std::generic_category().message(static_cast<int>(system_error));
  }
  reply_.status = 0;
  reply_.in_doubt = request_size != 0 || sent_ != 0;
  failure_may_pass_ = MayPass(code);
}

}  // namespace wimble::remote
