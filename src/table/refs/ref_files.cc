#include "table/refs/ref_files.h"

#include <algorithm>

#include "io/checksums.h"

namespace wimble::table {
namespace {

constexpr std::string_view kEscapedSlash = "%2F";

std::string ReplaceAll(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// Other writers ignore this key, and drop it when they rewrite the file.
constexpr const char* kRefChecksumKey = "wimbleChecksum";

std::string RefChecksum(Json contents) {
  contents.erase(kRefChecksumKey);
  return Format("{:016x}", Hash(AsBytes(contents.dump())));
}

bool IsValidRefName(std::string_view name, bool names_line) {
  const auto is_allowed = [&](unsigned char letter) {
    return letter >= 0x80 || std::isalnum(letter) != 0 || letter == '.' || letter == '-' ||
           letter == '_' || (names_line && letter == '/');
  };
  const std::string framed = Format("/{}/", name);
  const auto has = [&](std::string_view part) { return framed.find(part) != std::string::npos; };
  return std::ranges::all_of(name, is_allowed) && !has("//") && !has("..") && !has("/.") &&
         !has("./") && !name.ends_with(".lock") && (!names_line || name != "main");
}

}  // namespace

void RefFiles::CheckName(std::string_view name) const {
  if (!IsValidRefName(name, names_lines)) {
    throw InvalidArgumentError(
        "'{}' is not a valid {} name: use letters, digits, '-', '_' and single inner dots{}", name,
        noun, names_lines ? " and slashes, and not 'main'" : "");
  }
}

std::string RefFiles::Path(const Home& home, std::string_view name) const {
  CheckName(name);
  return home.root.Join(
      Format("{}/{}.json", folder, ReplaceAll(std::string(name), "/", kEscapedSlash)));
}

void RefFiles::Read(const Home& home, std::string_view name, FunctionRef<void(Json&)> use) const {
  constexpr int kMaxDepth = 16;
  const std::string path = Path(home, name);
  Buffer bytes;
  try {
    bytes = ReadWhole(*home.root.store->Open(path), home.context->memory());
  } catch (const NotFoundError&) {
    throw NotFoundError("{}: {} '{}' does not exist", home.root.uri(), noun, name);
  }
  try {
    Json contents = Json::parse(AsText(bytes.bytes()), [&](int depth, auto /*event*/, Json&) {
      if (depth > kMaxDepth) throw CorruptError("{}: it nests too deep", path);
      return true;
    });
    const auto sum = contents.find(kRefChecksumKey);
    if (home.verify && sum != contents.end() && *sum != RefChecksum(contents)) {
      throw CorruptError("{}: it does not match its checksum", path);
    }
    use(contents);
  } catch (const Json::exception& error) {
    throw CorruptError("{}: not a {}: {}", path, noun, error.what());
  }
}

void RefFiles::Write(const Home& home, std::string_view name, Json contents, bool replace) const {
  std::string text;
  try {
    contents[kRefChecksumKey] = RefChecksum(contents);
    text = contents.dump(2);
  } catch (const Json::exception&) {
    throw InvalidArgumentError("the name and metadata of a {} must be UTF-8", noun);
  }
  const auto output = home.root.store->Create(
      Path(home, name), {.durable = home.durable, .replace = replace, .make_folders = true});
  output->Append(AsBytes(text));
  try {
    output->Commit();
  } catch (const ConflictError&) {
    throw InvalidArgumentError("{} '{}' already exists", noun, name);
  }
}

void RefFiles::Delete(const Home& home, std::string_view name) const {
  home.root.store->Delete(Path(home, name));
  home.SyncDeletions(home.root.Join(folder));
}

void RefFiles::ReadAll(const Home& home, const RefGuard& guard,
                       FunctionRef<void(const std::string&, const Json&)> use) const {
  constexpr std::string_view kSuffix = ".json";
  for (const std::string& file : home.root.store->List(home.root.Join(folder))) {
    if (!file.ends_with(kSuffix) || file.starts_with('.')) continue;
    const std::string name =
        ReplaceAll(file.substr(0, file.size() - kSuffix.size()), kEscapedSlash, "/");
    const Location place = home.root.Child(Format("{}/{}", folder, file));
    const auto read = [&] {
      // It is not passed over: it may be another writer's, and hold a version against cleanup.
      if (!IsValidRefName(name, names_lines)) {
        throw CorruptError("{}: no {} can have that name", place.uri(), noun);
      }
      try {
        Read(home, name, [&](const Json& contents) { use(name, contents); });
      } catch (const NotFoundError&) {  // NOLINT(bugprone-empty-catch): it has just been deleted.
      }
    };
    guard ? guard(place, read) : read();
  }
}

void RefFiles::Edit(const Home& home, std::string_view name, FunctionRef<void(Json&)> edit) const {
  Read(home, name, [&](Json& contents) {
    edit(contents);
    Write(home, name, contents, /*replace=*/true);
  });
}

std::optional<std::string> TextAt(const Json& contents, const char* key) {
  const auto found = contents.find(key);
  if (found == contents.end() || found->is_null()) return std::nullopt;
  return found->get<std::string>();
}

uint64_t VersionAt(const Json& contents, const char* key) {
  if (!contents.at(key).is_number_unsigned()) throw CorruptError("'{}' is not a version", key);
  return contents.at(key);
}

}  // namespace wimble::table
