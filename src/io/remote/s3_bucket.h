// Signed requests to one bucket.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/fork.h"
#include "io/remote/aws_account.h"
#include "io/remote/ranged_file.h"
#include "io/remote/xml.h"

namespace wimble::remote {

struct S3Request {
  std::string_view method = "GET";
  std::string key;  // Empty for the bucket itself.
  std::map<std::string, std::string> query;
  std::vector<std::string> headers;
  Bytes body;
  std::span<uint8_t> into;
};

// Thread-safe.
class S3Bucket final : public Server {
 public:
  S3Bucket(std::string name, OptionReader& options);

  // What a new object is to be stored with.
  const std::vector<std::string>& object_headers() const { return object_headers_; }

  std::vector<Reply> SendAll(std::span<const S3Request> requests,
                             Patience patience = Patience::kStoppable);
  Reply Send(const S3Request& request, Patience patience = Patience::kStoppable);
  // Throws unless the reply is a success, and a document with this root.
  XmlElement Expect(const Reply& reply, std::string_view root, const std::string& key,
                    std::string_view action);

  std::string NameOf(const std::string& key) const override;
  std::vector<Reply> Get(const std::string& key, std::vector<Request> requests) override;
  [[noreturn]] void Fail(const std::string& key, std::string_view action,
                         const Reply& reply) override;
  // What went wrong, without any secret that the server may have quoted.
  std::string Describe(const Reply& reply) const;

 private:
  void ReadEndpoint(OptionReader& options);
  void ReadEncryption(OptionReader& options);
  std::string UrlOf(const S3Request& request, const std::string& region) const;
  std::vector<Reply> SendTo(const std::string& region, std::span<const S3Request> requests,
                            Patience patience);

  std::string name_;
  HttpSettings settings_;
  AwsAccount account_;
  std::string endpoint_;  // With the bucket. Empty for AWS's own, which follows the region.
  bool requester_pays_;
  std::vector<std::string> object_headers_;

  ForkSafeMutex mutex_;
  std::string region_;  // Corrected when the server names another.
};

// The code of an error, such as "NoSuchKey". S3 may send one with status 200.
std::string S3ErrorCode(const Reply& reply);

// Small files go in one request, and large ones in parts, which are dropped unless committed.
std::unique_ptr<OutputFile> CreateInS3(std::shared_ptr<S3Bucket> bucket, std::string key,
                                       bool replace);

}  // namespace wimble::remote
