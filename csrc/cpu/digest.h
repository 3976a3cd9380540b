#pragma once

#include "../warp.h"

namespace edgedrowsy::cpu {

// A hash of `rows` evenly spread rows, at the speed of memory. It tells a frozen camera from a live
// one; it is not made to withstand an adversary.
std::uint64_t digest(const Plane& plane, int rows);

}  // namespace edgedrowsy::cpu
