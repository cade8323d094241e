// An object appears only with its last request: a PUT, or the completion of its parts. If the reply
// to that is lost, the object is read back for a random mark that it was stored with.

#include <algorithm>

#include "base/random.h"
#include "io/remote/s3_bucket.h"

namespace wimble::remote {
namespace {

// S3 takes at most 10,000 parts, each but the last of at least 5 MiB. Doubling the size at each
// thousand reaches its largest object.
constexpr uint64_t kFirstPartSize = uint64_t{8} << 20;
constexpr size_t kPartsPerSize = 1000;
constexpr size_t kMostParts = 10'000;
// Parts are gathered up to this size, and then sent side by side.
constexpr uint64_t kGatheredSize = uint64_t{64} << 20;
constexpr std::string_view kMarkHeader = "x-amz-meta-wimble-write";

class S3Upload final : public OutputFile {
 public:
  S3Upload(std::shared_ptr<S3Bucket> bucket, std::string key, bool replace)
      : bucket_(std::move(bucket)), key_(std::move(key)), replace_(replace) {}

  ~S3Upload() override {
    if (upload_id_.empty() || generation_ != ForkGeneration()) return;
    try {
      bucket_->Send({"DELETE", key_, {{"uploadId", upload_id_}}}, Patience::kBrief);
    } catch (...) {  // NOLINT(bugprone-empty-catch): the parts are never visible.
    }
  }

  void Append(Bytes bytes) override {
    while (!bytes.empty()) {
      if (parts_.empty() || parts_.back().size() == PartSize(parts_.size() - 1)) StartPart();
      std::string& part = parts_.back();
      const size_t size = std::min(bytes.size(), PartSize(parts_.size() - 1) - part.size());
      part += AsText(bytes.first(size));
      bytes = bytes.subspan(size);
    }
  }

  void Commit() override {
    S3Request last{"PUT", key_};
    std::string list;
    if (etags_.empty() && parts_.size() <= 1) {
      last.headers = ObjectHeaders();
      if (!parts_.empty()) last.body = AsBytes(parts_[0]);
    } else {
      SendParts();
      list = ListParts();
      last = {"POST", key_, {{"uploadId", upload_id_}}, {}, AsBytes(list)};
    }
    if (!replace_) last.headers.emplace_back("If-None-Match: *");
    const Reply reply = bucket_->Send(last, patience());
    if (!Succeeded(last, reply)) Resolve(last, reply);
    upload_id_.clear();
  }

 private:
  uint64_t PartSize(size_t unsent_index) const {
    return kFirstPartSize << ((etags_.size() + unsent_index) / kPartsPerSize);
  }

  void StartPart() {
    if (etags_.size() + parts_.size() == kMostParts) {
      throw LimitError("{}: the file is too large for S3", bucket_->NameOf(key_));
    }
    if (parts_.size() * PartSize(0) >= kGatheredSize) SendParts();
    const bool is_large = !etags_.empty() || !parts_.empty();
    const uint64_t size = PartSize(parts_.size());
    parts_.emplace_back().reserve(is_large ? size : 0);
  }

  std::vector<std::string> ObjectHeaders() const {
    std::vector<std::string> headers = bucket_->object_headers();
    headers.push_back(Format("{}: {}", kMarkHeader, mark_));
    return headers;
  }

  void SendParts() {
    if (upload_id_.empty()) {
      // It is not stopped, since an upload whose ID never came could not be dropped.
      const Reply reply =
          bucket_->Send({"POST", key_, {{"uploads", ""}}, ObjectHeaders()}, Patience::kToTheEnd);
      upload_id_ = bucket_->Expect(reply, "InitiateMultipartUploadResult", key_, "create it")
                       .TextOf("UploadId");
    }
    std::vector<S3Request> requests;
    for (const std::string& part : parts_) {
      const std::string number = std::to_string(etags_.size() + requests.size() + 1);
      requests.push_back(
          {"PUT", key_, {{"partNumber", number}, {"uploadId", upload_id_}}, {}, AsBytes(part)});
    }
    for (const Reply& reply : bucket_->SendAll(requests)) {
      if (!reply.ok()) bucket_->Fail(key_, "write it", reply);
      etags_.emplace_back(reply.header("etag"));
    }
    parts_.clear();
  }

  std::string ListParts() const {
    std::string list = "<CompleteMultipartUpload>";
    for (size_t i = 0; i < etags_.size(); ++i) {
      list += Format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", i + 1,
                     EscapeXml(etags_[i]));
    }
    return list + "</CompleteMultipartUpload>";
  }

  // A completion has status 200 before its outcome is known.
  static bool Succeeded(const S3Request& request, const Reply& reply) {
    if (!reply.ok() || request.method == "PUT") return reply.ok();
    const std::optional<XmlElement> root = ParseXml(reply.body);
    return root && root->name == "CompleteMultipartUploadResult";
  }

  // Returns if the object is ours after all.
  void Resolve(const S3Request& request, const Reply& reply) {
    const std::string name = bucket_->NameOf(key_);
    bool taken = reply.status == 412 || S3ErrorCode(reply) == "PreconditionFailed";
    if (!reply.in_doubt && taken) throw ConflictError("{}: it already exists", name);
    if (!reply.in_doubt && !reply.ok()) bucket_->Fail(key_, "write it", reply);

    std::string cause;
    try {
      const std::optional<bool> is_ours = IsOurs(request);
      if (is_ours == true) return;
      taken = is_ours.has_value();
      cause = bucket_->Describe(reply);
    } catch (const Error& error) {  // Such as a failure to renew the credentials.
      if (replace_) throw;
      taken = false;
      cause = error.what();
    }
    if (replace_) throw StorageError("{}: cannot write it: {}", name, cause);
    if (taken) throw ConflictError("{}: it already exists", name);
    // Even if it is absent now, the lost request may yet arrive.
    throw TypedError<ErrorCode::kCommitUnknown>("{}: cannot learn whether it was written: {}", name,
                                                cause);
  }

  // Nothing if no object is to be seen. A store that drops the mark is judged by the bytes.
  std::optional<bool> IsOurs(const S3Request& request) {
    const bool by_bytes = request.method == "PUT" && !replace_;
    const Reply found = bucket_->Send({by_bytes ? "GET" : "HEAD", key_}, patience());
    if (!found.ok()) return std::nullopt;
    const std::string_view mark = found.header(kMarkHeader);
    return mark.empty() ? by_bytes && found.body == AsText(request.body) : mark == mark_;
  }

  Patience patience() const { return replace_ ? Patience::kStoppable : Patience::kToTheEnd; }

  std::shared_ptr<S3Bucket> bucket_;
  std::string key_;
  bool replace_;
  const uint64_t generation_ = ForkGeneration();
  const std::string mark_ = Uuid::Random().ToHex();
  std::vector<std::string> parts_;  // Not yet sent.
  std::string upload_id_;           // While there are parts to drop.
  std::vector<std::string> etags_;  // Of the parts that were sent.
};

}  // namespace

std::unique_ptr<OutputFile> CreateInS3(std::shared_ptr<S3Bucket> bucket, std::string key,
                                       bool replace) {
  return std::make_unique<S3Upload>(std::move(bucket), std::move(key), replace);
}

}  // namespace wimble::remote
