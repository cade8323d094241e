#include "native/storage.h"

#include "native/errors.h"

namespace wimble::python {
namespace {

class ViewOwner final : public BufferOwner {
 public:
  explicit ViewOwner(nb::handle view) : view_(view) {}

 private:
  SharedObject view_;
};

class CallbackInput final : public InputFile {
 public:
  CallbackInput(nb::handle read, uint64_t size, std::string name)
      : read_(read), size_(size), name_(std::move(name)) {}

  const std::string& name() const override { return name_; }
  uint64_t size() const override { return size_; }
  AccessTraits traits() const override { return {.remote = true, .caller_thread_only = true}; }

  // The bytes are copied so that Python never holds a view of the engine's memory.
  void Read(uint64_t offset, std::span<uint8_t> into) const override {
    WithGil([&] {
      const auto bytes = nb::cast<nb::bytes>(read_.get()(offset, into.size()));
      if (bytes.size() != into.size()) {
        throw StorageError("{}: asked for {} bytes at offset {}, and got {}", name_, into.size(),
                           offset, bytes.size());
      }
      CopyBytes(into.data(), bytes.data(), into.size());
    });
  }

 private:
  SharedObject read_;
  uint64_t size_;
  std::string name_;
};

class CallbackOutput final : public OutputFile {
 public:
  explicit CallbackOutput(nb::handle write) : write_(write) {}

  void Append(Bytes bytes) override {
    WithGil([&] { write_.get()(nb::bytes(bytes.data(), bytes.size())); });
  }
  void Commit() override {}

 private:
  SharedObject write_;
};

}  // namespace

std::shared_ptr<InputFile> OpenMemoryView(nb::handle view, std::string name) {
  if (!PyMemoryView_Check(view.ptr()) ||
      PyBuffer_IsContiguous(PyMemoryView_GET_BUFFER(view.ptr()), 'C') == 0) {
    throw ArgumentTypeError("source must be a contiguous buffer");
  }
  const Py_buffer& contents = *PyMemoryView_GET_BUFFER(view.ptr());
  return OpenBuffer(Buffer(std::make_shared<ViewOwner>(view), contents.buf, contents.len),
                    std::move(name));
}

std::shared_ptr<InputFile> OpenCallback(nb::handle read, uint64_t size, std::string name) {
  return std::make_shared<CallbackInput>(read, size, std::move(name));
}

std::unique_ptr<OutputFile> CreateCallback(nb::handle write) {
  return std::make_unique<CallbackOutput>(write);
}

}  // namespace wimble::python
