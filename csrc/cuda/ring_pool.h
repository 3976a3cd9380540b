#pragma once

#include "../ring_pool.h"
#include "runtime.h"

namespace edgedrowsy::cuda {

struct RingJob {
  PoolStep step;
  int newest;
};

// Every camera's ring, in device memory. A stream may appear only once in a call.
class RingPools {
 public:
  RingPools(std::size_t streams, int channels, const std::vector<PoolWindow>& windows,
            cudaStream_t stream);

  void push(const std::vector<PoolStep>& steps, const DeviceArray<float>& features,
            cudaStream_t stream);
  void read(const std::vector<int>& streams, DeviceArray<float>& out, int pitch,
            cudaStream_t stream);
  void clear(std::size_t index, cudaStream_t stream);
  std::size_t streams() const { return newest_.size(); }

 private:
  int capacity_, width_;
  std::size_t ring_size_;  // Its rows, then its blocks.
  std::vector<int> newest_;
  std::vector<RingJob> jobs_;
  DeviceArray<PoolWindow> windows_;
  DeviceArray<RingJob> device_jobs_;
  DeviceArray<float> rings_;
};

}  // namespace edgedrowsy::cuda
