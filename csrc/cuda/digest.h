#pragma once

#include "../digest.h"
#include "runtime.h"

namespace edgedrowsy::cuda {

class Digester {
 public:
  explicit Digester(std::size_t capacity) : planes_(capacity), hashes_(capacity) {}

  // Hashes `rows` evenly spread rows of each frame, and waits for the result.
  std::vector<std::uint32_t> run(const std::vector<Plane>& planes, int rows, Stream& stream);

 private:
  DeviceArray<Plane> planes_;
  Mirrored<std::uint32_t> hashes_;
};

}  // namespace edgedrowsy::cuda
