#include "io/remote/ranged_file.h"

#include <algorithm>

#include "base/parse_number.h"
#include "io/remote/flights.h"

namespace wimble::remote {
namespace {

// Holds most files' metadata, and all of a small file.
constexpr uint64_t kKeptTailSize = uint64_t{128} << 10;
constexpr uint64_t kKeptHeadSize = 8;
// One connection to S3 carries about 80 MB/s, so a larger read is spread over several.
constexpr uint64_t kLargestRequest = uint64_t{8} << 20;

struct ContentRange {
  ByteRange range;
  uint64_t file_size;
};

// "bytes 0-99/1000"
std::optional<ContentRange> ParseContentRange(const Reply& reply) {
  std::string_view text = reply.header("content-range");
  if (!text.starts_with("bytes ")) return std::nullopt;
  text.remove_prefix(6);
  const size_t dash = text.find('-');
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos || dash > slash) return std::nullopt;
  const auto first = ParseWholeText<uint64_t>(text.substr(0, dash));
  const auto last = ParseWholeText<uint64_t>(text.substr(dash + 1, slash - dash - 1));
  const auto size = ParseWholeText<uint64_t>(text.substr(slash + 1));
  if (!first || !last || !size || *first > *last || *last >= *size) return std::nullopt;
  return ContentRange{{*first, *last - *first + 1}, *size};
}

Request RangeRequest(ByteRange range, std::span<uint8_t> into = {}) {
  return {.headers = {Format("Range: bytes={}-{}", range.offset, range.end() - 1)}, .into = into};
}

std::string VersionOf(const Reply& reply) {
  return std::string(reply.header(reply.header("etag").empty() ? "last-modified" : "etag"));
}

class RangedFile final : public InputFile {
 public:
  RangedFile(std::shared_ptr<Server> server, std::string path)
      : server_(std::move(server)), path_(std::move(path)), name_(server_->NameOf(path_)) {
    std::vector<Request> requests{{.headers = {Format("Range: bytes=-{}", kKeptTailSize)}}};
    // Only a Vortex file is marked at its start.
    if (path_.ends_with(".vortex") || path_.ends_with(".vx")) {
      requests.push_back(RangeRequest({0, kKeptHeadSize}));
    }
    std::vector<Reply> replies = server_->Get(path_, std::move(requests));
    KeepTail(replies[0]);
    if (replies.size() > 1 && replies[1].status == 206 && VersionOf(replies[1]) == version_) {
      head_ = std::move(replies[1].body);
    }
  }

  const std::string& name() const override { return name_; }
  uint64_t size() const override { return size_; }
  AccessTraits traits() const override { return {.remote = true}; }

  void Read(uint64_t offset, std::span<uint8_t> into) const override {
    const ReadRequest request{offset, into};
    ReadMany({&request, 1});
  }

  void ReadBatch(std::span<const ReadRequest> requests,
                 const std::function<void(std::exception_ptr)>& done) const override {
    std::exception_ptr error;
    try {
      ReadMany(requests);
    } catch (...) {
      error = std::current_exception();
    }
    done(error);
  }

 private:
  void KeepTail(Reply& reply) {
    if (reply.status == 416) return;  // No range fits an empty file.
    if (!reply.ok()) server_->Fail(path_, "open it", reply);
    version_ = VersionOf(reply);
    tail_ = std::move(reply.body);
    size_ = tail_.size();
    if (reply.status != 206 || tail_.empty()) return;  // The whole file came.
    const std::optional<ContentRange> sent = ParseContentRange(reply);
    if (!sent || sent->range.size != tail_.size() || sent->range.end() != sent->file_size) {
      throw StorageError("{}: the server did not send the range that was asked for", name_);
    }
    size_ = sent->file_size;
  }

  // Fills what it can from the ends that are kept, and returns the rest.
  ReadRequest ServeFromEnds(ReadRequest request) const {
    const auto [offset, into] = request;
    if (!ByteRange{offset, into.size()}.FitsIn(size_)) {
      throw CorruptError("{}: a read extends past the end of the file", name_);
    }
    if (offset + into.size() <= head_.size()) {
      CopyBytes(into.data(), head_.data() + offset, into.size());
      return {};
    }
    const uint64_t tail_start = size_ - tail_.size();
    const uint64_t kept_from = std::max(offset, tail_start);
    if (offset + into.size() <= kept_from) return request;
    const std::span<uint8_t> kept = into.subspan(kept_from - offset);
    CopyBytes(kept.data(), tail_.data() + (kept_from - tail_start), kept.size());
    return {offset, into.first(kept_from - offset)};
  }

  void ReadMany(std::span<const ReadRequest> requests) const {
    std::vector<ReadRequest> rest;
    for (const ReadRequest& request : requests) rest.push_back(ServeFromEnds(request));
    std::erase_if(rest, [](const ReadRequest& request) { return request.into.empty(); });
    if (!rest.empty())
      flights_.Read(rest, [this](std::span<const ReadRequest> reads) { Fetch(reads); });
  }

  void Fetch(std::span<const ReadRequest> reads) const {
    std::vector<ByteRange> ranges;
    std::vector<Request> requests;
    for (const auto& [offset, into] : reads) {
      const uint64_t step = CeilDiv(into.size(), CeilDiv(into.size(), kLargestRequest));
      for (uint64_t at = 0; at < into.size(); at += step) {
        const std::span<uint8_t> part = into.subspan(at, std::min(step, into.size() - at));
        requests.push_back(RangeRequest(ranges.emplace_back(offset + at, part.size()), part));
      }
    }
    if (requests.empty()) return;
    const std::vector<Reply> replies = server_->Get(path_, std::move(requests));
    for (size_t i = 0; i < replies.size(); ++i) CheckReply(replies[i], ranges[i]);
  }

  void CheckReply(const Reply& reply, ByteRange asked) const {
    if (!reply.ok() && reply.status != 416) server_->Fail(path_, "read it", reply);
    const std::optional<ContentRange> sent = ParseContentRange(reply);
    if (reply.status == 416 || VersionOf(reply) != version_ || (sent && sent->file_size != size_)) {
      throw ConflictError("{}: the file has been replaced since it was opened", name_);
    }
    if (!sent || sent->range.offset != asked.offset || reply.received != asked.size) {
      throw StorageError("{}: the server did not send the range that was asked for", name_);
    }
  }

  std::shared_ptr<Server> server_;
  std::string path_;
  std::string name_;
  uint64_t size_ = 0;
  std::string version_;
  std::string head_;
  std::string tail_;
  mutable Flights flights_;
};

}  // namespace

std::shared_ptr<InputFile> OpenRanged(std::shared_ptr<Server> server, std::string path) {
  return std::make_shared<RangedFile>(std::move(server), std::move(path));
}

}  // namespace wimble::remote
