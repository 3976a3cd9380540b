#pragma once

#include "../digest.h"

namespace edgedrowsy::cpu {

// A hash of `rows` evenly spread rows, at the speed of memory.
std::uint64_t digest(const Plane& plane, int rows);

}  // namespace edgedrowsy::cpu
