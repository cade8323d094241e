// Batch readers to and from ArrowArrayStream, whose errors are errno values.

#include <cerrno>
#include <exception>
#include <new>

#include "array/arrow_abi.h"
#include "array/arrow_c.h"

namespace wimble {
namespace {

int ToErrno(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidArgument:
      return EINVAL;
    case ErrorCode::kNotFound:
      return ENOENT;
    case ErrorCode::kCorrupt:
      return EBADMSG;
    case ErrorCode::kUnsupported:
      return ENOSYS;
    case ErrorCode::kLimit:
      return ENOMEM;
    case ErrorCode::kConflict:
      return EBUSY;
    case ErrorCode::kCancelled:
      return ECANCELED;
    case ErrorCode::kStorage:
    case ErrorCode::kCommitUnknown:
      break;
  }
  return EIO;
}

[[noreturn]] void ThrowErrno(int status, std::string_view message) {
  switch (status) {
    case ENOENT:
      throw NotFoundError("{}", message);
    case EBADMSG:
      throw CorruptError("{}", message);
    case ENOSYS:
      throw UnsupportedError("{}", message);
    case ENOMEM:
      throw LimitError("{}", message);
    case ECANCELED:
      throw CancelledError("{}", message);
    case EIO:
      throw StorageError("{}", message);
    default:
      throw InvalidArgumentError("{}", message);
  }
}

class ImportedStream final : public BatchReader {
 public:
  ImportedStream(ArrowOwner<ArrowArrayStream> stream, std::shared_ptr<Memory> memory)
      : stream_(std::move(stream)), memory_(std::move(memory)) {
    if (stream_.released() || stream_->get_schema == nullptr || stream_->get_next == nullptr) {
      throw InvalidArgumentError("an Arrow stream is missing or already released");
    }
    ArrowSchema schema{};
    Check(stream_->get_schema(stream_.get(), &schema));
    schema_ = ImportField(&schema);
    if (schema_.type->id != TypeId::kStruct) {
      throw InvalidArgumentError("expected a stream of record batches, not of {}",
                                 ToString(*schema_.type));
    }
    schema_.name.clear();
    schema_.nullable = false;
  }

  const Schema& schema() const override { return schema_; }

  std::optional<Array> Next() override {
    if (failure_) std::rethrow_exception(failure_);
    try {
      return Pull();
    } catch (const Error&) {
      failure_ = std::current_exception();
      throw;
    }
  }

 private:
  std::optional<Array> Pull() {
    ArrowArray next{};
    if (!ended_) Check(stream_->get_next(stream_.get(), &next));
    ended_ = next.release == nullptr;
    if (ended_) return std::nullopt;
    Array batch = ImportArray(&next, schema_.type, *memory_);
    if (!batch.validity.empty()) throw InvalidArgumentError("a record batch has null rows");
    return batch;
  }

  void Check(int status) {
    if (status == 0) return;
    const char* message =
        stream_->get_last_error == nullptr ? nullptr : stream_->get_last_error(stream_.get());
    ThrowErrno(status, message != nullptr ? Format("the input stream failed: {}", message)
                                          : Format("the input stream failed with code {}", status));
  }

  ArrowOwner<ArrowArrayStream> stream_;
  std::shared_ptr<Memory> memory_;
  Schema schema_;
  bool ended_ = false;
  std::exception_ptr failure_;
};

class ExportedStream {
 public:
  static void Export(std::unique_ptr<BatchReader> reader, ArrowArrayStream* out) {
    *out = {.get_schema = GetSchema,
            .get_next = GetNext,
            .get_last_error = [](ArrowArrayStream* stream) { return Of(stream).message_; },
            .release = Release,
            .private_data = new ExportedStream(std::move(reader))};
  }

 private:
  explicit ExportedStream(std::unique_ptr<BatchReader> reader) : reader_(std::move(reader)) {}

  static ExportedStream& Of(ArrowArrayStream* stream) {
    return *static_cast<ExportedStream*>(stream->private_data);
  }

  static int GetSchema(ArrowArrayStream* stream, ArrowSchema* out) {
    return Of(stream).Guard([&](BatchReader& reader) { ExportField(reader.schema(), out); });
  }

  static int GetNext(ArrowArrayStream* stream, ArrowArray* out) {
    *out = {};
    return Of(stream).Guard([&](BatchReader& reader) {
      if (std::optional<Array> batch = reader.Next()) ExportArray(*std::move(batch), out);
    });
  }

  static void Release(ArrowArrayStream* stream) {
    delete &Of(stream);
    stream->release = nullptr;
  }

  template <class Action>
  int Guard(const Action& action) {
    try {
      action(*reader_);
      return 0;
    } catch (const Error& error) {
      return Fail(ToErrno(error.code()), error.what());
    } catch (const std::bad_alloc&) {
      return Fail(ENOMEM, "out of memory");
    } catch (const std::exception& error) {
      return Fail(EIO, error.what());
    } catch (...) {
      return Fail(EIO, "the stream failed with an exception of unknown type");
    }
  }

  int Fail(int status, const char* message) {
    failure_ = std::current_exception();
    message_ = message;
    return status;
  }

  std::unique_ptr<BatchReader> reader_;
  std::exception_ptr failure_;  // Keeps the message alive, with no allocation that could fail.
  const char* message_ = nullptr;
};

}  // namespace

std::unique_ptr<BatchReader> ImportStream(ArrowArrayStream* stream,
                                          std::shared_ptr<Memory> memory) {
  ArrowOwner owned(stream);
  return std::make_unique<ImportedStream>(std::move(owned), std::move(memory));
}

void ExportStream(std::unique_ptr<BatchReader> reader, ArrowArrayStream* out) {
  ExportedStream::Export(std::move(reader), out);
}

}  // namespace wimble
