// libwimble_cuda.so: the only code that calls CUDA, and that cannot run without a GPU.

#include <cuda_runtime.h>
#include <dlfcn.h>

#include <new>

#include "cuda/driver.h"

namespace wimble::cuda {
namespace {

template <class Kernel>
__global__ void __launch_bounds__(kThreads)
    RunJobs(const Assignment* __restrict__ assignments, const Kernel* __restrict__ jobs) {
  const Assignment own = assignments[blockIdx.x];
  const Kernel job = jobs[own.job];
  const Thread thread{own.tile, threadIdx.x};
  if constexpr (HasPhases<Kernel>) {
    __shared__ typename Kernel::Shared shared;
#pragma unroll
    for (unsigned phase = 0; phase < Kernel::kPhases; ++phase) {
      if (phase != 0) __syncthreads();
      job.Run(thread, phase, shared);
    }
  } else {
    job.Run(thread);
  }
}

Status StatusOf(cudaError_t error, Status::Code otherwise = Status::Code::kFailed) {
  if (error == cudaSuccess) return {};
  return {error == cudaErrorMemoryAllocation ? Status::Code::kNoMemory : otherwise,
          cudaGetErrorString(error)};
}

// cuCtxGetCurrent and cuCtxSetCurrent. The runtime alone cannot put back "no device", and choosing
// device 0 instead would take memory on it.
struct Contexts {
  int (*get)(void**) = nullptr;
  int (*set)(void*) = nullptr;
};

class CudaDriver final : public Driver {
 public:
  CudaDriver(int index, Contexts contexts) : index_(index), contexts_(contexts) {}

  DeviceType type() const override { return DeviceType::kCuda; }

  Status Available(uint64_t& size_bytes) override {
    size_t total = 0;
    return OnDevice([&] { return cudaMemGetInfo(&size_bytes, &total); });
  }

  Status Allocate(Place place, uint64_t size, void*& bytes) override {
    return OnDevice([&] {
      return place == Place::kDevice ? cudaMalloc(&bytes, size)
                                     : cudaHostAlloc(&bytes, size, cudaHostAllocPortable);
    });
  }

  void Free(Place place, void* bytes) override {
    // It can fail only once the device has, or the process is ending.
    (void)OnDevice([&] { return place == Place::kDevice ? cudaFree(bytes) : cudaFreeHost(bytes); });
  }

  Status CreateStream(Stream& stream) override {
    cudaStream_t created = nullptr;
    const Status status =
        OnDevice([&] { return cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking); });
    stream = reinterpret_cast<Stream>(created);
    return status;
  }

  void DestroyStream(Stream stream) override {
    (void)OnDevice([&] { return cudaStreamDestroy(Native(stream)); });
  }

  Status Transfer(Stream stream, void* to, const void* from, uint64_t size) override {
    return OnDevice(
        [&] { return cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, Native(stream)); });
  }

  Status Run(Stream stream, const Launch& launch) override {
    const void* function = nullptr;
    AllKernels::Visit(launch.kernel, [&]<class Kernel>(Kernel*) {
      function = reinterpret_cast<const void*>(RunJobs<Kernel>);
    });
    Launch own = launch;
    void* arguments[] = {&own.assignments, &own.jobs};
    return OnDevice([&] {
      return cudaLaunchKernel(function, dim3(own.block_count), dim3(kThreads), arguments, 0,
                              Native(stream));
    });
  }

  Status Wait(Stream stream) override {
    return OnDevice([&] { return cudaStreamSynchronize(Native(stream)); });
  }

  Status Download(void* to, const void* from, uint64_t size) override {
    Stream stream{};  // The default one would wait for the application's own work.
    Status status = CreateStream(stream);
    if (!status.ok()) return status;
    status = Transfer(stream, to, from, size);
    if (status.ok()) status = Wait(stream);
    DestroyStream(stream);
    return status;
  }

  // Fails if the device cannot be used, or if no kernel was compiled for it.
  Status Probe() {
    cudaFuncAttributes attributes{};
    return OnDevice([&] { return cudaFuncGetAttributes(&attributes, RunJobs<Copy>); },
                    Status::Code::kUnavailable);
  }

 private:
  static cudaStream_t Native(Stream stream) { return reinterpret_cast<cudaStream_t>(stream); }

  template <class Call>
  Status OnDevice(const Call& call, Status::Code otherwise = Status::Code::kFailed) const {
    void* callers = nullptr;
    const bool restorable = contexts_.get(&callers) == 0;
    cudaError_t error = cudaSetDevice(index_);
    if (error == cudaSuccess) error = call();
    if (restorable) contexts_.set(callers);
    return StatusOf(error, otherwise);
  }

  int index_;
  Contexts contexts_;
};

Status Open(int index, Driver*& driver) {
  constexpr auto kUnavailable = Status::Code::kUnavailable;
  Contexts contexts;
  if (void* library = dlopen("libcuda.so.1", RTLD_NOW)) {
    contexts.get = reinterpret_cast<int (*)(void**)>(dlsym(library, "cuCtxGetCurrent"));
    contexts.set = reinterpret_cast<int (*)(void*)>(dlsym(library, "cuCtxSetCurrent"));
  }
  if (contexts.get == nullptr || contexts.set == nullptr) {
    return {kUnavailable, "no NVIDIA driver is installed (libcuda.so.1)"};
  }
  int count = 0;
  if (const Status status = StatusOf(cudaGetDeviceCount(&count), kUnavailable); !status.ok()) {
    return status;
  }
  if (index >= count) return {kUnavailable, "there is no such device"};
  if (const Status status = CudaDriver(index, contexts).Probe(); !status.ok()) return status;
  driver = new (std::nothrow) CudaDriver(index, contexts);
  return driver != nullptr ? Status() : Status{Status::Code::kNoMemory, "out of memory"};
}

}  // namespace
}  // namespace wimble::cuda

uint64_t WimbleDriverVersion() { return wimble::cuda::kDriverVersion; }

void WimbleOpenDriver(int index, wimble::cuda::Driver** driver, wimble::cuda::Status* status) {
  *status = wimble::cuda::Open(index, *driver);
}
