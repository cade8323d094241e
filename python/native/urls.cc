// Files in object stores and on web servers.

#include <nanobind/stl/vector.h>

#include "base/interleave.h"
#include "base/task_queue.h"
#include "native/bindings.h"
#include "native/storage.h"

namespace wimble::python {
namespace {

// The files of one bucket share a store, and so its credentials.
std::vector<Location> LocateAll(const std::vector<std::string>& urls,
                                const StorageOptions& options) {
  std::vector<Location> places;
  for (const std::string& url : urls) {
    const bool same_bucket =
        !places.empty() && url.starts_with("s3://") && url.starts_with(places.back().origin);
    places.push_back(same_bucket
                         ? Location{places.back().store, url.substr(places.back().origin.size()),
                                    places.back().origin}
                         : Locate(url, options));
  }
  return places;
}

std::vector<FileHandle> OpenUrls(const std::vector<nb::bytes>& urls, nb::handle pairs,
                                 bool verify) {
  std::vector<std::string> texts;
  texts.reserve(urls.size());
  for (const nb::bytes& url : urls) texts.push_back(CopyOf(url));
  const StorageOptions options = OptionsFromPython(pairs);
  const StopToken stop(MakeSignalPoll());
  const GilRelease release;
  const std::vector<Location> places = LocateAll(texts, options);
  Context& context = *Context::Default();
  std::vector<FileHandle> files(places.size());
  ParallelFor(context, stop, context.threads(), files.size(), [&](size_t i) {
    files[i].input = places[i].store->Open(places[i].path);
    files[i].file = OpenFile(context, files[i].input, {.verify = verify});
  });
  return files;
}

Location LocateUrl(const nb::bytes& url, nb::handle options) {
  return Locate(ViewOf(url), OptionsFromPython(options));
}

nb::list ListUrl(const nb::bytes& url, nb::handle options) {
  const Location folder = LocateUrl(url, options);
  nb::list names;
  for (const FileInfo& file : WithoutGil([&] { return folder.store->ListTree(folder.path); })) {
    names.append(TextToPython(file.name));
  }
  return names;
}

// These two carry files of other formats, for the command line.
class UrlInput {
 public:
  UrlInput(const nb::bytes& url, nb::handle options)
      : input_(WithoutGil(
            [place = LocateUrl(url, options)] { return place.store->Open(place.path); })) {}

  uint64_t size() const { return input_->size(); }

  nb::bytes Read(uint64_t offset, uint64_t size) const {
    offset = std::min(offset, input_->size());
    const Buffer bytes =
        Context::Default()->memory().Allocate(std::min(size, input_->size() - offset));
    WithoutGil([&] { input_->Read(offset, {bytes.Mutable(), bytes.size()}); });
    return nb::bytes(bytes.data(), bytes.size());
  }

 private:
  std::shared_ptr<InputFile> input_;
};

class UrlOutput {
 public:
  UrlOutput(const nb::bytes& url, nb::handle options)
      : output_(CreateAt(CopyOf(url), OptionsFromPython(options), /*durable=*/true)) {}

  void Write(const nb::bytes& bytes) {
    WithoutGil([&, view = ViewOf(bytes)] { Output().Append(AsBytes(view)); });
  }
  void Commit() {
    WithoutGil([&] { Output().Commit(); });
  }
  void Close() {
    WithoutGil([&] { output_.reset(); });
  }

 private:
  OutputFile& Output() {
    if (!output_) throw InvalidArgumentError("the file is closed");
    return *output_;
  }

  std::unique_ptr<OutputFile> output_;
};

}  // namespace

StorageOptions OptionsFromPython(nb::handle pairs) {
  StorageOptions options;
  for (const nb::handle pair : pairs) {
    options[CopyOf(nb::cast<nb::bytes>(pair[0]))] = CopyOf(nb::cast<nb::bytes>(pair[1]));
  }
  return options;
}

std::unique_ptr<OutputFile> CreateAt(const std::string& uri, const StorageOptions& options,
                                     bool durable) {
  const Location place = Locate(uri, options);
  // Errors name a local file as the caller did.
  return place.store->Create(place.origin.empty() ? uri : place.path, {.durable = durable});
}

void BindUrls(nb::module_& module) {
  // Ctrl-C ends a wait for the network, whatever is waiting.
  SetHostPoll([] {
    thread_local const std::function<void()> poll = MakeSignalPoll();
    poll();
  });
  module.def("open_urls", OpenUrls);
  module.def("list_url", ListUrl);
  module.def("public_url", [](const nb::bytes& url, nb::handle options) {
    return TextToPython(LocateUrl(url, options).uri());
  });
  nb::class_<UrlInput>(module, "UrlInput")
      .def(nb::init<const nb::bytes&, nb::handle>())
      .def("size", &UrlInput::size)
      .def("read", &UrlInput::Read);
  nb::class_<UrlOutput>(module, "UrlOutput")
      .def(nb::init<const nb::bytes&, nb::handle>())
      .def("write", &UrlOutput::Write)
      .def("commit", &UrlOutput::Commit)
      .def("close", &UrlOutput::Close);
}

}  // namespace wimble::python
