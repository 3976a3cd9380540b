// The arithmetic of the frame hash. It tells a frozen camera from a live one; it is not made to
// withstand an adversary.
#pragma once

#include "warp.h"

namespace edgedrowsy {

// Which row is read i-th, when `rows` are spread evenly.
EDGEDROWSY_SHARED int digest_row(const Plane& plane, int rows, int i) {
  return (2 * i + 1) * plane.height / (2 * rows);
}

// Odd multipliers lose no bit of a word, and differ from place to place.
EDGEDROWSY_SHARED std::uint32_t spread(std::uint32_t word, std::uint32_t place) {
  return (word ^ (word >> 16)) * (place * 0x3C6EF372u + 1u);
}

EDGEDROWSY_SHARED std::uint32_t hash_pixel(const Plane& plane, int x, int y) {
  return spread(static_cast<std::int32_t>(16.0f * luma(plane, x, y)), y * plane.width + x);
}

}  // namespace edgedrowsy
