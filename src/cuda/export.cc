#include "cuda/export.h"

#include <wimble/arrow.h>

#include <cerrno>
#include <deque>
#include <optional>

#include "array/arrow_abi.h"
#include "array/arrow_c.h"
#include "cuda/dlpack_abi.h"

namespace wimble::cuda {
namespace {

static_assert(static_cast<int>(DeviceType::kHost) == ARROW_DEVICE_CPU &&
              static_cast<int>(DeviceType::kCuda) == ARROW_DEVICE_CUDA);

// One level of an exported array. A consumer may move a child out and keep it alone.
class ExportedLevel {
 public:
  static void Export(const DeviceArray& array, ArrowArray* out) {
    auto level = std::make_unique<ExportedLevel>(array);
    const bool is_dictionary = array.type->id == TypeId::kDictionary;
    *out = {.length = static_cast<int64_t>(array.length),
            .null_count = static_cast<int64_t>(array.null_count),
            .n_buffers = std::ssize(level->addresses_),
            .n_children = is_dictionary ? 0 : std::ssize(level->child_addresses_),
            .buffers = level->addresses_.data(),
            .children = is_dictionary ? nullptr : level->child_addresses_.data(),
            .dictionary = is_dictionary ? level->child_addresses_[0] : nullptr,
            .release = [](ArrowArray* own) {
              delete static_cast<ExportedLevel*>(own->private_data);
              own->release = nullptr;
            }};
    out->private_data = level.release();
  }

  explicit ExportedLevel(const DeviceArray& array) {
    AddBuffers(array);
    for (const DeviceArray& child : array.children) {
      Export(child, child_addresses_.emplace_back(children_.emplace_back().get()));
    }
  }

 private:
  void AddBuffers(const DeviceArray& array) {
    const auto add = [&](const Buffer& buffer) {
      addresses_.push_back(buffers_.emplace_back(buffer).data());
    };
    const Shape shape = array.type->shape();
    if (shape == Shape::kNull || shape == Shape::kRunEnd) return;
    add(array.validity);
    if (shape == Shape::kStruct || shape == Shape::kFixedList) return;
    add(array.values);
    for (const Buffer& buffer : array.data) add(buffer);
    if (shape != Shape::kTextView) return;
    // Some consumers read these sizes from the host and others from the device. Both can, if
    // pinned.
    const Buffer sizes = array.device->Allocate(Place::kPinned, 8 * array.data.size());
    for (size_t i = 0; i < array.data.size(); ++i) {
      sizes.Mutable<uint64_t>()[i] = array.data[i].size();
    }
    add(sizes);
  }

  std::vector<Buffer> buffers_;
  std::vector<const void*> addresses_;
  std::deque<ArrowOwner<ArrowArray>> children_;
  std::vector<ArrowArray*> child_addresses_;
};

struct OneArrayStream {
  Field field;
  std::optional<DeviceArray> unread;
  std::exception_ptr failure;  // Keeps the message alive.
  const char* message = nullptr;

  static OneArrayStream& Of(ArrowDeviceArrayStream* stream) {
    return *static_cast<OneArrayStream*>(stream->private_data);
  }

  // Only an allocation can fail.
  int Guard(FunctionRef<void()> action) {
    try {
      action();
      return 0;
    } catch (const std::exception& error) {
      failure = std::current_exception();
      message = error.what();
      return ENOMEM;
    }
  }

  static int GetSchema(ArrowDeviceArrayStream* stream, ArrowSchema* out) {
    return Of(stream).Guard([&] { ExportField(Of(stream).field, out); });
  }

  static int GetNext(ArrowDeviceArrayStream* stream, ArrowDeviceArray* out) {
    OneArrayStream& own = Of(stream);
    *out = {};
    return own.Guard([&] {
      if (own.unread) ExportDeviceArray(*own.unread, out);
      own.unread.reset();
    });
  }
};

template <class Managed>
Managed* MakeTensor(const DeviceArray& array) {
  struct Owner {
    Managed managed{};
    Buffer values;
    std::vector<int64_t> shape;
    std::vector<int64_t> strides;
  };
  auto owner = std::make_unique<Owner>();
  owner->shape = {static_cast<int64_t>(array.length)};
  const DeviceArray* level = &array;
  for (;; level = level->children.data()) {
    const Type& type = *level->type;
    if (type.id != TypeId::kFixedSizeList && !type.is_integer() && !type.is_float()) {
      throw UnsupportedError("DLPack cannot hold {}", ToString(*array.type));
    }
    if (level->null_count != 0) throw UnsupportedError("DLPack cannot hold nulls");
    if (type.id != TypeId::kFixedSizeList) break;
    owner->shape.push_back(type.size);
  }
  owner->strides.resize(owner->shape.size(), 1);
  for (size_t i = owner->shape.size() - 1; i != 0; --i) {
    owner->strides[i - 1] =
        static_cast<int64_t>(CheckedMultiply(owner->strides[i], owner->shape[i]));
  }
  owner->values = level->values;

  const NumberType number = level->type->number().value();
  const uint8_t code = number.is_signed() ? 0 : number.is_integer() ? 1 : 2;
  owner->managed.dl_tensor = {.data = owner->values.template Mutable<void>(),
                              .device_type = static_cast<int32_t>(array.device->type()),
                              .device_id = array.device->index(),
                              .ndim = static_cast<int32_t>(owner->shape.size()),
                              .type_code = code,
                              .type_bits = static_cast<uint8_t>(number.bits()),
                              .type_lanes = 1,
                              .shape = owner->shape.data(),
                              .strides = owner->strides.data()};
  owner->managed.manager_ctx = owner.get();
  owner->managed.deleter = [](Managed* own) { delete static_cast<Owner*>(own->manager_ctx); };
  return &owner.release()->managed;
}

}  // namespace

void ExportDeviceArray(const DeviceArray& array, ArrowDeviceArray* out) {
  const DeviceType type = array.device->type();
  ArrowDeviceArray exported{.device_id = type == DeviceType::kHost ? -1 : array.device->index(),
                            .device_type = static_cast<ArrowDeviceType>(type)};
  ExportedLevel::Export(array, &exported.array);
  *out = exported;
}

void ExportDeviceStream(const Field& field, const DeviceArray& array, ArrowDeviceArrayStream* out) {
  *out = {
      .device_type = static_cast<ArrowDeviceType>(array.device->type()),
      .get_schema = OneArrayStream::GetSchema,
      .get_next = OneArrayStream::GetNext,
      .get_last_error = [](ArrowDeviceArrayStream* own) { return OneArrayStream::Of(own).message; },
      .release =
          [](ArrowDeviceArrayStream* own) {
            delete &OneArrayStream::Of(own);
            own->release = nullptr;
          },
      .private_data = new OneArrayStream{field, array}};
}

DLManagedTensorVersioned* ExportTensor(const DeviceArray& array) {
  auto* tensor = MakeTensor<DLManagedTensorVersioned>(array);
  tensor->major_version = 1;
  return tensor;
}

DLManagedTensor* ExportUnversionedTensor(const DeviceArray& array) {
  return MakeTensor<DLManagedTensor>(array);
}

}  // namespace wimble::cuda
