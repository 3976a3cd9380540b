// Checked conversions of the arguments that the CPU and CUDA bindings both take.
#pragma once

#include <cmath>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "ring_pool.h"

namespace edgedrowsy::python {

using Windows = std::vector<std::pair<int, int>>;
using Steps = std::vector<std::tuple<int, int, float>>;

inline std::vector<PoolWindow> to_windows(const Windows& given) {
  std::vector<PoolWindow> windows;
  for (const auto& [length, cutoff] : given) windows.push_back({length, cutoff});
  return windows;
}

inline std::vector<PoolStep> to_steps(const Steps& given, std::size_t streams) {
  std::vector<PoolStep> steps;
  steps.reserve(given.size());
  for (const auto& [stream, idle, weight] : given) {
    if (stream < 0 || static_cast<std::size_t>(stream) >= streams)
      throw std::out_of_range("no such stream");
    if (idle < 0 || !(weight >= 0.0f) || std::isinf(weight))
      throw std::invalid_argument("idle steps and weights must be finite and not negative");
    steps.push_back({stream, idle, weight});
  }
  return steps;
}

}  // namespace edgedrowsy::python
