#include "digest.h"

#include <cstdlib>

#include "dispatch.h"

namespace edgedrowsy::cpu {
namespace {

std::uint32_t hash_bytes(const std::uint8_t* bytes, int count) {
  std::uint32_t sum = 0;
  for (int i = 0; i < count / 4; ++i) {
    std::uint32_t word;
    std::memcpy(&word, bytes + 4 * i, sizeof word);
    sum += spread(word, i);
  }
  for (int i = count / 4 * 4; i < count; ++i) sum += spread(bytes[i], i);
  return sum;
}

std::uint32_t hash_row(const Plane& plane, int y) {
  const bool colour = plane.pixel == Pixel::kBgr8;
  const int size = colour ? 3 : plane.pixel == Pixel::kGray16 ? 2 : 1;
  if (plane.column_stride == size && (!colour || std::abs(plane.channel_stride) == 1))
    return hash_bytes(plane.data + y * plane.row_stride - 2 * (plane.channel_stride < 0),
                      plane.width * size);
  std::uint32_t sum = 0;  // Bytes between the pixels may be padding, which proves nothing.
  for (int x = 0; x < plane.width; ++x) sum += hash_pixel(plane, x, y);
  return sum;
}

}  // namespace

std::uint64_t digest(const Plane& plane, int rows) {
  std::uint64_t hash = 0;
  run(best_isa(), [&] {
    for (int i = 0; i < rows; ++i)
      hash = hash * 0x9E3779B97F4A7C15u + hash_row(plane, digest_row(plane, rows, i));
  });
  return hash;
}

}  // namespace edgedrowsy::cpu
