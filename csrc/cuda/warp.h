#pragma once

#include "../warp.h"
#include "runtime.h"

namespace edgedrowsy::cuda {

struct WarpJob {
  Plane plane;  // In device memory.
  Affine map;
  int slot;
  float level;  // 0 leaves plain luma, and NaN outside the frame.
};

// Gathers crops from any number of cameras, and cuts them all in one launch.
class Warper {
 public:
  Warper(int slots, int width, int height);

  void add(const WarpJob& job);
  std::size_t pending() const { return jobs_.size(); }
  void run(DeviceArray<float>& crops, cudaStream_t stream);

 private:
  int width_, height_;
  std::vector<WarpJob> jobs_;
  DeviceArray<WarpJob> device_jobs_;
};

}  // namespace edgedrowsy::cuda
