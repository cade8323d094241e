// Files on any HTTP server.

#include <algorithm>
#include <atomic>
#include <set>

#include "base/parse_number.h"
#include "io/remote/options.h"
#include "io/remote/ranged_file.h"
#include "io/remote/stores.h"
#include "io/url_escapes.h"

namespace wimble::remote {
namespace {

// What a URL may hold as it is. Its escapes stay as they were given, since they may be signed.
constexpr std::string_view kUrlPunctuation = "!$%&'()*+,/:;=@";

// The files that a page links to within its own folder, sorted.
std::vector<std::string> LinkedNames(std::string_view page) {
  constexpr std::string_view kLink = "href=\"";
  std::set<std::string> names;
  for (size_t at = 0; (at = page.find(kLink)) != std::string_view::npos;) {
    page.remove_prefix(at + kLink.size());
    std::string_view name = page.substr(0, page.find('"'));
    if (name.starts_with("./")) name.remove_prefix(2);
    if (!name.empty() && name.find_first_of("/?#:") == std::string_view::npos) names.emplace(name);
  }
  return {names.begin(), names.end()};
}

class WebStore final : public Store, public Server, public std::enable_shared_from_this<WebStore> {
 public:
  WebStore(HttpSettings settings, std::string origin, std::string url_start, std::string query)
      : settings_(std::move(settings)),
        origin_(std::move(origin)),
        url_start_(std::move(url_start)),
        query_(std::move(query)) {}

  std::shared_ptr<InputFile> Open(const std::string& path) override {
    return OpenRanged(shared_from_this(), path);
  }
  std::unique_ptr<OutputFile> Create(const std::string& path, CreateOptions /*options*/) override {
    RefuseChange(path);
  }
  void Delete(const std::string& path) override { RefuseChange(path); }
  std::vector<FileInfo> ListTree(const std::string& folder) override {
    throw UnsupportedError("{}: a tree of folders cannot be listed over HTTP", NameOf(folder));
  }

  // From the page of links that most servers can make for a folder.
  std::vector<std::string> ListFirst(const std::string& folder, size_t most) override {
    const Reply reply = Get(folder + '/', {Request()})[0];
    if (reply.status == 0 || reply.status >= 500) Fail(folder, "list it", reply);
    if (reply.status == 404 && lists_folders_) return {};
    if (!reply.ok()) {
      throw UnsupportedError("{}: the server does not list it ({}); name a version to open a table",
                             NameOf(folder), reply.Describe());
    }
    lists_folders_ = true;
    std::vector<std::string> names = LinkedNames(reply.body);
    names.resize(std::min(names.size(), most));
    return names;
  }

  std::string NameOf(const std::string& path) const override { return origin_ + path; }

  std::vector<Reply> Get(const std::string& path, std::vector<Request> requests) override {
    const std::string url = url_start_ + EncodeUrlPart(path, kUrlPunctuation) + query_;
    for (Request& request : requests) request.url = url;
    return Exchange(settings_, requests);
  }

  [[noreturn]] void Fail(const std::string& path, std::string_view action,
                         const Reply& reply) override {
    if (reply.status == 404 || reply.status == 410) {
      throw NotFoundError("{}: cannot {}: there is no such file", NameOf(path), action);
    }
    throw StorageError("{}: cannot {}: {}", NameOf(path), action, reply.Describe());
  }

 private:
  [[noreturn]] void RefuseChange(const std::string& path) const {
    throw UnsupportedError("{}: HTTP URLs are read-only", NameOf(path));
  }

  HttpSettings settings_;
  std::string origin_;
  std::string url_start_;  // The origin, with any password.
  std::string query_;
  std::atomic<bool> lists_folders_{false};  // Once it has, a folder that it lacks is empty.
};

}  // namespace

Location LocateOnWeb(std::string_view scheme, std::string_view rest,
                     const StorageOptions& options) {
  CheckOneLine("the URL", rest);
  rest = rest.substr(0, rest.find('#'));
  const size_t query_start = std::min(rest.size(), rest.find('?'));
  const size_t path_start = std::min(query_start, rest.find('/'));
  const std::string_view authority = rest.substr(0, path_start);
  const std::string_view host = authority.substr(authority.rfind('@') + 1);
  // A password with a bare slash or question mark would be taken for the port, and shown.
  const size_t colon = host.find(':', host.starts_with('[') ? host.find(']') : 0);
  if (host.empty() ||
      (colon != std::string_view::npos && !ParseWholeText<uint64_t>(host.substr(colon + 1)))) {
    throw InvalidArgumentError("the {}:// URL has no host, or its port is not a number", scheme);
  }
  std::string_view path = rest.substr(path_start, query_start - path_start);
  if (!path.empty()) path.remove_prefix(1);
  while (path.ends_with('/')) path.remove_suffix(1);

  OptionReader reader(options);
  HttpSettings settings = ReadHttpSettings(reader);
  settings.follow_redirects = true;
  reader.Flag({"allow_http"});  // Whoever writes http:// has allowed it.
  reader.CheckAllRead();
  const std::string origin = Format("{}://{}/", scheme, host);
  return {std::make_shared<WebStore>(
              std::move(settings), origin, Format("{}://{}/", scheme, authority),
              EncodeUrlPart(rest.substr(query_start), Format("{}?[]", kUrlPunctuation))),
          std::string(path), origin};
}

}  // namespace wimble::remote
