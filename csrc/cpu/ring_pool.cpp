#include "ring_pool.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "dispatch.h"

namespace edgedrowsy::cpu {

RingPool::RingPool(int channels, std::vector<PoolWindow> windows) : windows_(std::move(windows)) {
  constexpr int kMostChannels = 4096, kMostSteps = 100000;
  if (channels < 1 || channels > kMostChannels || windows_.empty())
    throw std::invalid_argument("a ring pool needs 1 to 4096 channels and at least one window");
  int longest = 0;
  for (const PoolWindow& window : windows_) {
    if (window.length < 1 || window.length > kMostSteps || window.cutoff < 0 ||
        window.cutoff > kMostSteps)
      throw std::invalid_argument("a pooling window spans 1 to 100000 steps");
    longest = std::max(longest, reach_steps(window));
  }
  width_ = channels + 1;
  capacity_ = ring_capacity(longest);
  clear();
}

void RingPool::clear() {
  rows_.assign(capacity_ * width_, 0.0f);
  blocks_.assign(capacity_ / kBlockSteps * width_, 0.0f);
  newest_ = capacity_ - 1;
}

void RingPool::push(const float* features, float weight) {
  newest_ = (newest_ + 1) % capacity_;
  float* row = &rows_[newest_ * width_];
  float* block = &blocks_[newest_ / kBlockSteps * width_];
  for (int i = 0; i < channels(); ++i) row[i] = weight > 0.0f ? weight * features[i] : 0.0f;
  row[channels()] = weight;
  if (newest_ % kBlockSteps == 0) std::fill_n(block, width_, 0.0f);
  for (int i = 0; i < width_; ++i) block[i] += row[i];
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
