#pragma once

#include <vector>

#include "../ring_pool.h"

namespace edgedrowsy::cpu {

class RingPool {
 public:
  RingPool(int channels, std::vector<PoolWindow> windows);

  // Adds the newest step. With weight 0, `features` is not read.
  void push(const float* features, float weight);
  void skip(int steps);

  // Writes, for each window, `channels` means and then the total weight behind them.
  void read(float* out) const;

  void clear();
  int channels() const { return width_ - 1; }
  int windows() const { return static_cast<int>(windows_.size()); }

 private:
  std::vector<PoolWindow> windows_;
  int capacity_, width_, newest_;
  std::vector<float> rows_, blocks_;
};

}  // namespace edgedrowsy::cpu
