#include "ring_pool.h"

#include <algorithm>
#include <utility>

#include "dispatch.h"

namespace edgedrowsy::cpu {

RingPool::RingPool(int channels, std::vector<PoolWindow> windows)
    : windows_(std::move(windows)),
      capacity_(ring_capacity(channels, windows_)),
      width_(channels + 1) {
  clear();
}

void RingPool::clear() {
  rows_.assign(capacity_ * width_, 0.0f);
  blocks_.assign(capacity_ / kBlockSteps * width_, 0.0f);
  newest_ = capacity_ - 1;
}

void RingPool::push(const float* features, float weight) {
  newest_ = (newest_ + 1) % capacity_;
  for (int i = 0; i < width_; ++i)
    store(rows_.data(), blocks_.data(), width_, newest_, i, weighted(features, width_, i, weight));
}

void RingPool::skip(int steps) {
  if (steps >= capacity_) return clear();
  for (int i = 0; i < steps; ++i) push(nullptr, 0.0f);
}

void RingPool::read(float* out) const {
  run(best_isa(), [&] {
    const int width = width_;
    for (const PoolWindow& window : windows_) {
      float* __restrict sums = out;
      const auto add = [&](const float* __restrict row, float weight) {
        for (int i = 0; i < width; ++i) sums[i] += weight * row[i];
      };
      std::fill_n(sums, width, 0.0f);
      visit_window(
          window, newest_, capacity_,
          [&](int row, float weight) { add(&rows_[row * width], weight); },
          [&](int block) { add(&blocks_[block * width], 1.0f); });
      for (int i = 0; i < width - 1; ++i) sums[i] = weighted_mean(sums[i], sums[width - 1]);
      out += width;
    }
  });
}

}  // namespace edgedrowsy::cpu
