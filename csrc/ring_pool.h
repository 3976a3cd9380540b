// The arithmetic of the ring pool: weighted means over the newest steps of a stream.
//
// A ring holds one row per step: the features times the step's weight, then the weight. Beside it
// lie the sums of blocks of rows. Nothing is ever subtracted from a sum and every block starts
// afresh on each lap, so rounding cannot build up, however long the stream.
#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "device.h"

namespace edgedrowsy {

constexpr int kBlockSteps = 32;

// Further than this from its cut-off, the sigmoid of equation 3 is within 2e-8 of 0 or 1.
constexpr int kEdgeSteps = 12;

// The newest `length` steps count. With a `cutoff` they fade around that age, as in equation 3 of
// Massoz et al.; with a cutoff of 0 they count alike.
struct PoolWindow {
  int length, cutoff;
};

// Steps younger than this have weight 1.
EDGEDROWSY_SHARED int flat_steps(const PoolWindow& window) {
  if (window.cutoff == 0 || window.cutoff - kEdgeSteps >= window.length) return window.length;
  return window.cutoff > kEdgeSteps ? window.cutoff - kEdgeSteps : 0;
}

// Steps of this age and older have weight 0.
EDGEDROWSY_SHARED int reach_steps(const PoolWindow& window) {
  if (window.cutoff == 0 || window.cutoff + kEdgeSteps >= window.length) return window.length;
  return window.cutoff + kEdgeSteps + 1;
}

EDGEDROWSY_SHARED float edge_weight(const PoolWindow& window, int age) {
  return 1.0f / (1.0f + expf(1.5f * static_cast<float>(age - window.cutoff)));
}

// Rows in a ring: whole blocks, with one to spare so that no window reaches the block being filled.
inline int ring_capacity(int channels, const std::vector<PoolWindow>& windows) {
  constexpr int kMostChannels = 4096, kMostSteps = 100000;
  if (channels < 1 || channels > kMostChannels || windows.empty())
    throw std::invalid_argument("a ring pool needs 1 to 4096 channels and at least one window");
  int longest = 0;
  for (const PoolWindow& window : windows) {
    if (window.length < 1 || window.length > kMostSteps || window.cutoff < 0 ||
        window.cutoff > kMostSteps)
      throw std::invalid_argument("a pooling window spans 1 to 100000 steps");
    longest = std::max(longest, reach_steps(window));
  }
  return (longest + 2 * kBlockSteps - 1) / kBlockSteps * kBlockSteps;
}

// One stream's turn: `idle` steps without weight, then one step if `weight` is positive.
struct PoolStep {
  int stream, idle;
  float weight;
};

// Stores one channel of a new row, and keeps its block's sum.
EDGEDROWSY_SHARED void store(float* rows, float* blocks, int width, int row, int channel,
                             float value) {
  float& block = blocks[row / kBlockSteps * width + channel];
  block = (row % kBlockSteps == 0 ? 0.0f : block) + value;
  rows[row * width + channel] = value;
}

// The last channel holds the weight itself. Features are not read for a step without weight.
EDGEDROWSY_SHARED float weighted(const float* features, int width, int channel, float weight) {
  return weight > 0.0f && channel < width - 1 ? weight * features[channel] : weight;
}

// Calls add_row(row, weight) and add_block(block) for all that a window sums.
template <class AddRow, class AddBlock>
EDGEDROWSY_SHARED void visit_window(const PoolWindow& window, int newest, int capacity,
                                    const AddRow& add_row, const AddBlock& add_block) {
  const int flat = flat_steps(window);
  for (int age = 0; age < reach_steps(window);) {
    const int row = (newest - age + capacity) % capacity, in_block = row % kBlockSteps + 1;
    if ((age == 0 || in_block == kBlockSteps) && age + in_block <= flat) {
      add_block(row / kBlockSteps);
      age += in_block;
    } else {
      add_row(row, age < flat ? 1.0f : edge_weight(window, age));
      ++age;
    }
  }
}

// A window with no weight has mean 0. The floor also fades out a window that holds only the far
// tail of its sigmoid, so cutting that tail changes nothing that can be measured.
EDGEDROWSY_SHARED float weighted_mean(float sum, float weight) {
  return sum / (weight > 0.01f ? weight : 0.01f);
}

}  // namespace edgedrowsy
