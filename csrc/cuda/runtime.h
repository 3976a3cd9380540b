// Owners for CUDA's resources. Every call is checked, except in destructors, which may run after
// the driver has shut down.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace edgedrowsy::cuda {

inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // So that it is not blamed on a later call.
  throw std::runtime_error(std::string(call) + " failed: " + cudaGetErrorString(status));
}

#define EDGEDROWSY_CHECK(call) ::edgedrowsy::cuda::check(call, #call)

template <auto destroy>
struct Destroy {
  template <class Handle>
  void operator()(Handle handle) const {
    destroy(handle);
  }
};

template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<destroy>>;

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(std::size_t size) : size_(size) {
    void* memory = nullptr;
    EDGEDROWSY_CHECK(cudaMalloc(&memory, size * sizeof(T)));
    data_.reset(static_cast<T*>(memory));
  }

  T* get() const { return data_.get(); }
  std::size_t size() const { return size_; }

  // CUDA has read pageable memory by the time this returns, so `values` is free again at once.
  void assign(const std::vector<T>& values, cudaStream_t stream) {
    if (values.size() > size_) throw std::length_error("the batch exceeds its capacity");
    EDGEDROWSY_CHECK(cudaMemcpyAsync(get(), values.data(), values.size() * sizeof(T),
                                     cudaMemcpyHostToDevice, stream));
  }

  void zero(std::size_t first, std::size_t count, cudaStream_t stream) {
    EDGEDROWSY_CHECK(cudaMemsetAsync(get() + first, 0, count * sizeof(T), stream));
  }

 private:
  std::size_t size_;
  Owned<T*, cudaFree> data_;
};

// Device memory with a pinned twin on the host.
template <class T>
class Mirrored {
 public:
  explicit Mirrored(std::size_t size) : device(size) {
    void* memory = nullptr;
    EDGEDROWSY_CHECK(cudaMallocHost(&memory, size * sizeof(T)));
    host.reset(static_cast<T*>(memory));
  }

  void upload(std::size_t count, cudaStream_t stream) {
    EDGEDROWSY_CHECK(
        cudaMemcpyAsync(device.get(), host.get(), bytes(count), cudaMemcpyHostToDevice, stream));
  }

  void download(std::size_t count, cudaStream_t stream) {
    EDGEDROWSY_CHECK(
        cudaMemcpyAsync(host.get(), device.get(), bytes(count), cudaMemcpyDeviceToHost, stream));
  }

  DeviceArray<T> device;
  Owned<T*, cudaFreeHost> host;

 private:
  std::size_t bytes(std::size_t count) const {
    if (count > device.size()) throw std::length_error("the copy exceeds the buffer");
    return count * sizeof(T);
  }
};

using Graph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

// It does not synchronise with the default stream, so it never stalls the user's own CUDA code.
class Stream {
 public:
  Stream() {
    cudaStream_t stream = nullptr;
    EDGEDROWSY_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    stream_.reset(stream);
    cudaEvent_t event = nullptr;
    EDGEDROWSY_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    event_.reset(event);
  }

  operator cudaStream_t() const { return stream_.get(); }

  void synchronize() { EDGEDROWSY_CHECK(cudaStreamSynchronize(*this)); }

  void wait_for(cudaStream_t producer) {
    EDGEDROWSY_CHECK(cudaEventRecord(event_.get(), producer));
    EDGEDROWSY_CHECK(cudaStreamWaitEvent(*this, event_.get(), 0));
  }

  void begin_capture() {
    EDGEDROWSY_CHECK(cudaStreamBeginCapture(*this, cudaStreamCaptureModeThreadLocal));
  }

  Graph end_capture() {
    cudaGraph_t captured = nullptr;
    EDGEDROWSY_CHECK(cudaStreamEndCapture(*this, &captured));
    const Owned<cudaGraph_t, cudaGraphDestroy> owner(captured);
    cudaGraphExec_t graph = nullptr;
    EDGEDROWSY_CHECK(cudaGraphInstantiateWithFlags(&graph, captured, 0));
    return Graph(graph);
  }

 private:
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  Owned<cudaEvent_t, cudaEventDestroy> event_;
};

// Every kernel takes one struct, and runs in blocks of this many threads.
constexpr int kThreads = 256;

template <class Arguments>
void launch(void (*kernel)(Arguments), dim3 blocks, cudaStream_t stream, Arguments arguments) {
  void* pointers[] = {&arguments};
  EDGEDROWSY_CHECK(cudaLaunchKernel(kernel, blocks, dim3(kThreads), pointers, 0, stream));
}

}  // namespace edgedrowsy::cuda
