#include "native/arrow.h"

#include <algorithm>

#include "array/arrow_abi.h"
#include "array/arrow_c.h"
#include "base/context.h"

namespace wimble::python {
namespace {

constexpr const char* kStreamCapsule = "arrow_array_stream";

// One of Arrow's C structs, released unless a consumer has taken its contents.
template <class Struct>
struct Exported {
  Exported() = default;
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() {
    if (value.release != nullptr) value.release(&value);
  }

  uintptr_t address() { return reinterpret_cast<uintptr_t>(&value); }

  Struct value{};
};

template <class Struct>
Struct* OpenCapsule(nb::handle capsule, const char* name) {
  void* contents = PyCapsule_GetPointer(capsule.ptr(), name);
  if (contents == nullptr) throw nb::python_error();
  return static_cast<Struct*>(contents);
}

// What is called of pyarrow, looked up on first use and kept for good.
struct PyArrow {
  nb::object module = nb::module_::import_("pyarrow");
  nb::object import_schema = module.attr("Schema").attr("_import_from_c");
  nb::object import_batch = module.attr("RecordBatch").attr("_import_from_c");
  nb::object make_table = module.attr("Table").attr("from_batches");

  static const PyArrow& Get() {
    // Importing drops the GIL, so a thread that waited on a static's initializer could deadlock.
    static const PyArrow* found = nullptr;
    if (found == nullptr) {
      const SleepAtExit guard;
      found = new PyArrow;
    }
    return *found;
  }
};

class IteratorReader final : public BatchReader {
 public:
  IteratorReader(Schema schema, nb::handle iterator)
      : schema_(std::move(schema)), iterator_(iterator) {}

  const Schema& schema() const override { return schema_; }

  std::optional<Array> Next() override {
    if (failure_) std::rethrow_exception(failure_);
    try {
      Exported<ArrowArray> batch;
      WithGil([&] { Pull(batch); });
      if (batch.value.release == nullptr) return std::nullopt;
      return ImportArray(&batch.value, schema_.type, Context::Default()->memory());
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

 private:
  void Pull(Exported<ArrowArray>& out) const {
    const nb::object batch = nb::steal(PyIter_Next(iterator_.get().ptr()));
    if (batch.is_valid()) {
      batch.attr("_export_to_c")(out.address());
    } else if (PyErr_Occurred() != nullptr) {
      throw nb::python_error();
    }
  }

  Schema schema_;
  SharedObject iterator_;
  std::exception_ptr failure_;
};

class GilDroppingReader final : public BatchReader {
 public:
  explicit GilDroppingReader(std::unique_ptr<BatchReader> reader) : reader_(std::move(reader)) {}
  ~GilDroppingReader() override {
    WithoutGil([&] { reader_.reset(); });
  }

  const Schema& schema() const override { return reader_->schema(); }
  std::optional<Array> Next() override {
    return WithoutGil([&] { return reader_->Next(); });
  }

 private:
  std::unique_ptr<BatchReader> reader_;
};

bool MentionsBlobType(const Field& field) {
  return field.extension() == "lance.blob.v2" ||
         std::ranges::any_of(field.type->children, MentionsBlobType);
}

}  // namespace

Schema SchemaFromPython(nb::handle schema) {
  const nb::object capsule = schema.attr("__arrow_c_schema__")();
  return ImportField(OpenCapsule<ArrowSchema>(capsule, "arrow_schema"));
}

nb::object SchemaToPython(const Schema& schema) {
  const PyArrow& pyarrow = PyArrow::Get();
  Exported<ArrowSchema> exported;
  ExportField(schema, &exported.value);
  try {
    const SleepAtExit guard;
    if (MentionsBlobType(schema)) nb::module_::import_("wimble.blob");  // Which registers it.
    return pyarrow.import_schema(exported.address());
  } catch (const nb::python_error& error) {
    // An extension type's metadata, for one, is opaque to the engine.
    if (!error.matches(pyarrow.module.attr("ArrowException"))) throw;
    throw CorruptError("pyarrow refuses the schema: {}", nb::str(error.value()).c_str());
  }
}

BatchConverter::BatchConverter(const Schema& schema) : schema_(SchemaToPython(schema)) {}

nb::object BatchConverter::ToBatch(Array batch) const {
  Exported<ArrowArray> exported;
  ExportArray(std::move(batch), &exported.value);
  const SleepAtExit guard;
  return PyArrow::Get().import_batch(exported.address(), schema_);
}

nb::object BatchConverter::ToTable(std::vector<Array> batches) const {
  nb::list converted;
  for (Array& batch : batches) converted.append(ToBatch(std::move(batch)));
  const SleepAtExit guard;
  return PyArrow::Get().make_table(converted, schema_);
}

std::unique_ptr<BatchReader> BatchesFromPython(nb::handle schema, nb::handle iterator) {
  return std::make_unique<IteratorReader>(SchemaFromPython(schema), iterator);
}

std::unique_ptr<BatchReader> DropGilToWait(std::unique_ptr<BatchReader> reader) {
  return std::make_unique<GilDroppingReader>(std::move(reader));
}

nb::capsule StreamToPython(std::unique_ptr<BatchReader> reader) {
  using Stream = Exported<ArrowArrayStream>;
  static_assert(std::is_standard_layout_v<Stream>, "the capsule points at its only member");
  auto* stream = new Stream;
  const nb::capsule capsule(stream, kStreamCapsule,
                            [](void* owned) noexcept { delete static_cast<Stream*>(owned); });
  ExportStream(DropGilToWait(std::move(reader)), &stream->value);
  return capsule;
}

}  // namespace wimble::python
