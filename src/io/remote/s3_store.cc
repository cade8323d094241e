#include <algorithm>
#include <exception>

#include "base/parse_number.h"
#include "io/remote/s3_bucket.h"
#include "io/remote/stores.h"
#include "io/url_escapes.h"

namespace wimble::remote {
namespace {

constexpr size_t kKeysPerPage = 1000;

// libcurl, proxies and servers each read such segments in their own way.
void CheckKey(const std::string& key) {
  const std::string enclosed = '/' + key + '/';
  for (const char* segment : {"//", "/./", "/../"}) {
    if (enclosed.find(segment) != std::string::npos) {
      throw InvalidArgumentError("the S3 key '{}' has a part that is empty, '.' or '..'", key);
    }
  }
}

// A listing's keys come escaped, since XML cannot hold every character. A plus is a space.
std::string DecodeKey(std::string_view text) {
  std::string escaped(text);
  std::ranges::replace(escaped, '+', ' ');
  return DecodeUrlPart(escaped);
}

class S3Store final : public Store {
 public:
  explicit S3Store(std::shared_ptr<S3Bucket> bucket) : bucket_(std::move(bucket)) {}

  std::shared_ptr<InputFile> Open(const std::string& path) override {
    CheckKey(path);
    return OpenRanged(bucket_, path);
  }

  std::unique_ptr<OutputFile> Create(const std::string& path, CreateOptions options) override {
    CheckKey(path);
    return CreateInS3(bucket_, path, options.replace);
  }

  std::vector<std::string> ListFirst(const std::string& folder, size_t most) override {
    std::vector<std::string> names;
    for (FileInfo& file : ListFiles(folder, /*directly_in=*/true, most)) {
      names.push_back(std::move(file.name));
    }
    return names;
  }

  std::vector<FileInfo> ListTree(const std::string& folder) override {
    return ListFiles(folder, /*directly_in=*/false, SIZE_MAX);
  }

  void Delete(const std::string& path) override {
    CheckKey(path);
    const bool is_tidying = std::uncaught_exceptions() != 0;
    const Reply reply =
        bucket_->Send({"DELETE", path}, is_tidying ? Patience::kBrief : Patience::kStoppable);
    if (!reply.ok() && reply.status != 404) bucket_->Fail(path, "delete it", reply);
  }

 private:
  std::vector<FileInfo> ListFiles(const std::string& folder, bool directly_in, size_t most) {
    const std::string prefix = folder.empty() || folder.ends_with('/') ? folder : folder + '/';
    S3Request request{.query = {{"encoding-type", "url"}, {"list-type", "2"}, {"prefix", prefix}}};
    if (directly_in) request.query["delimiter"] = "/";
    // Some room for what is no file, without the cost of a whole page.
    request.query["max-keys"] = std::to_string(std::clamp<size_t>(most, 16, kKeysPerPage));
    std::vector<FileInfo> files;
    while (files.size() < most) {
      const XmlElement page =
          bucket_->Expect(bucket_->Send(request), "ListBucketResult", folder, "list it");
      const bool is_escaped = page.TextOf("EncodingType") == "url";
      for (const XmlElement& entry : page.children) {
        if (entry.name == "Contents") AddFile(entry, is_escaped, prefix, files);
      }
      if (page.TextOf("IsTruncated") != "true") break;
      const std::string_view next = page.TextOf("NextContinuationToken");
      std::string& token = request.query["continuation-token"];
      if (next.empty() || next == token) ThrowBadListing(folder);
      token = next;
      request.query["max-keys"] = std::to_string(kKeysPerPage);
    }
    std::ranges::sort(files, {}, &FileInfo::name);
    files.resize(std::min(files.size(), most));
    return files;
  }

  void AddFile(const XmlElement& entry, bool is_escaped, const std::string& prefix,
               std::vector<FileInfo>& files) {
    const std::string_view listed = entry.TextOf("Key");
    const std::string key = is_escaped ? DecodeKey(listed) : std::string(listed);
    if (key.ends_with('/')) return;  // Some tools mark a folder with an empty object.
    const std::optional<uint64_t> size = ParseWholeText<uint64_t>(entry.TextOf("Size"));
    const std::optional<int64_t> modified = ParseAwsTime(entry.TextOf("LastModified"));
    if (!key.starts_with(prefix) || !size || !modified) ThrowBadListing(prefix);
    files.push_back({key.substr(prefix.size()), *size, *modified});
  }

  [[noreturn]] void ThrowBadListing(const std::string& folder) const {
    throw StorageError("{}: cannot list it: the listing is malformed", bucket_->NameOf(folder));
  }

  std::shared_ptr<S3Bucket> bucket_;
};

}  // namespace

Location LocateInS3(std::string_view rest, const StorageOptions& options) {
  const std::string bucket(rest.substr(0, rest.find('/')));
  // It is not quoted, as it may hold a password.
  if (bucket.empty() || EncodeUrlPart(bucket) != bucket || bucket.starts_with('.')) {
    throw InvalidArgumentError("an s3:// URL must start with the name of a bucket");
  }
  if (bucket.ends_with("--x-s3")) throw UnsupportedError("S3 directory buckets are not supported");
  std::string key(rest.substr(std::min(rest.size(), bucket.size() + 1)));
  while (key.ends_with('/')) key.pop_back();
  if (!key.empty()) CheckKey(key);
  OptionReader reader(options);
  auto store = std::make_shared<S3Store>(std::make_shared<S3Bucket>(bucket, reader));
  reader.CheckAllRead();
  return {std::move(store), std::move(key), Format("s3://{}/", bucket)};
}

}  // namespace wimble::remote
