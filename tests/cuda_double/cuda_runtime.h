// A TEST DOUBLE for the CUDA runtime, standing in for execution only. Compiled against it, the real
// sources in csrc/cuda run on the CPU: device memory is the heap, and a block's threads are
// coroutines. Work waits in its stream until someone synchronises, and fresh memory is poisoned, so
// a missing wait or upload gives wrong results here too. It says nothing about a real GPU.
#pragma once

#include <ucontext.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#define __global__
#define __device__
#define __shared__ static thread_local

struct dim3 {
  unsigned x, y;
  dim3(unsigned across = 1, unsigned down = 1) : x(across), y(down) {}
};

enum cudaError_t { cudaSuccess, cudaErrorInvalidValue };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice };
enum { cudaStreamNonBlocking, cudaEventDisableTiming, cudaStreamCaptureModeThreadLocal };

struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
};

namespace cuda_double {

using Work = std::vector<std::function<void()>>;
struct Queue {
  Work work;
  bool capturing = false;
};

inline std::mutex lock;
inline std::map<const char*, std::pair<std::size_t, cudaMemoryType>, std::greater<>> allocations;
inline thread_local ucontext_t scheduler, *running;
inline thread_local std::function<void()>* body;

inline cudaError_t allocate(void** memory, std::size_t bytes, cudaMemoryType type) {
  *memory = std::memset(std::malloc(bytes), 0xFF, bytes);
  const std::lock_guard guard(lock);
  allocations[static_cast<char*>(*memory)] = {bytes, type};
  return cudaSuccess;
}

inline cudaMemoryType type_of(const void* memory, std::size_t bytes) {
  const std::lock_guard guard(lock);
  const char* start = static_cast<const char*>(memory);
  const auto found = allocations.lower_bound(start);
  const bool within =
      found != allocations.end() && start + bytes <= found->first + found->second.first;
  return within ? found->second.second : cudaMemoryTypeUnregistered;
}

}  // namespace cuda_double

using cudaStream_t = cuda_double::Queue*;
using cudaGraph_t = cuda_double::Work*;
using cudaGraphExec_t = cuda_double::Work*;
using cudaEvent_t = int*;

inline thread_local dim3 threadIdx, blockIdx, gridDim;

inline void __syncthreads() {
  swapcontext(std::exchange(cuda_double::running, nullptr), &cuda_double::scheduler);
}
inline void atomicAdd(std::uint32_t* to, std::uint32_t value) { *to += value; }

inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t) { return "refused by the CUDA test double"; }
inline cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return cuda_double::allocate(memory, bytes, cudaMemoryTypeDevice);
}
inline cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  return cuda_double::allocate(memory, bytes, cudaMemoryTypeHost);
}

inline cudaError_t cudaFree(void* memory) {
  const std::lock_guard guard(cuda_double::lock);
  cuda_double::allocations.erase(static_cast<char*>(memory));
  std::free(memory);
  return cudaSuccess;
}
inline cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }

inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* out, const void* memory) {
  *out = {cuda_double::type_of(memory, 1), 0};
  return cudaSuccess;
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  if (cuda_double::type_of(kind == cudaMemcpyHostToDevice ? to : from, bytes) !=
      cudaMemoryTypeDevice)
    return cudaErrorInvalidValue;
  if (cuda_double::type_of(from, bytes) != cudaMemoryTypeUnregistered) {
    stream->work.push_back([=] { std::memcpy(to, from, bytes); });
  } else {  // Pageable memory is read at once.
    const std::vector<char> staged(static_cast<const char*>(from),
                                   static_cast<const char*>(from) + bytes);
    stream->work.push_back([=] { std::memcpy(to, staged.data(), bytes); });
  }
  return cudaSuccess;
}

inline cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  if (cuda_double::type_of(to, bytes) != cudaMemoryTypeDevice) return cudaErrorInvalidValue;
  stream->work.push_back([=] { std::memset(to, value, bytes); });
  return cudaSuccess;
}

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, int) {
  return *stream = new cuda_double::Queue, cudaSuccess;
}
inline cudaError_t cudaStreamDestroy(cudaStream_t stream) { return delete stream, cudaSuccess; }

inline cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (stream->capturing) return cudaErrorInvalidValue;
  for (const auto& work : std::exchange(stream->work, {})) work();
  return cudaSuccess;
}

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, int) {
  return *event = new int, cudaSuccess;
}
inline cudaError_t cudaEventDestroy(cudaEvent_t event) { return delete event, cudaSuccess; }
inline cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, int) { return cudaSuccess; }
inline cudaError_t cudaEventRecord(cudaEvent_t,
                                   cudaStream_t stream) {  // 1 and 2 are default streams.
  return reinterpret_cast<std::uintptr_t>(stream) > 2 ? cudaStreamSynchronize(stream) : cudaSuccess;
}

inline cudaError_t cudaStreamBeginCapture(cudaStream_t stream, int) {
  cudaStreamSynchronize(stream);
  return stream->capturing = true, cudaSuccess;
}
inline cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = new cuda_double::Work(std::exchange(stream->work, {}));
  return stream->capturing = false, cudaSuccess;
}
inline cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* out, cudaGraph_t graph, int) {
  return *out = new cuda_double::Work(*graph), cudaSuccess;
}
inline cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return delete graph, cudaSuccess; }
inline cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) { return delete graph, cudaSuccess; }
inline cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  stream->work.insert(stream->work.end(), graph->begin(), graph->end());
  return cudaSuccess;
}

namespace cuda_double {

// Runs each thread up to its next barrier, in turn, until all have returned.
inline void run_block(unsigned count, std::function<void()> kernel) {
  constexpr std::size_t kStack = 1 << 14;
  static thread_local std::vector<char> stacks(1024 * kStack);
  static thread_local std::vector<ucontext_t> threads(1024);
  std::vector<unsigned> alive;
  body = &kernel;
  for (unsigned i = 0; i < count; ++i) {
    getcontext(&threads[i]);
    threads[i].uc_stack = {&stacks[i * kStack], 0, kStack};
    threads[i].uc_link = &scheduler;
    makecontext(&threads[i], [] { (*body)(); }, 0);
    alive.push_back(i);
  }
  while (!alive.empty())
    for (const unsigned i : std::exchange(alive, {})) {
      threadIdx.x = i;
      swapcontext(&scheduler, running = &threads[i]);
      if (!running) alive.push_back(i);
    }
}

}  // namespace cuda_double

template <class Arguments>
cudaError_t cudaLaunchKernel(void (*kernel)(Arguments), dim3 grid, dim3 block, void** pointers, int,
                             cudaStream_t stream) {
  if (grid.x == 0 || grid.y == 0 || grid.y > 65535 || block.x > 1024) return cudaErrorInvalidValue;
  stream->work.push_back([=, arguments = *static_cast<Arguments*>(pointers[0])] {
    gridDim = grid;
    for (blockIdx.y = 0; blockIdx.y < grid.y; ++blockIdx.y)
      for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x)
        cuda_double::run_block(block.x, [&] { kernel(arguments); });
  });
  return cudaSuccess;
}

// Lets the stand-in for TensorRT put its work in a stream.
extern "C" __attribute__((weak, used, visibility("default"))) void cuda_double_enqueue(
    cudaStream_t stream, void (*work)()) {
  stream->work.push_back(work);
}
