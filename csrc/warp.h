// The arithmetic of the affine warp.
//
// Coordinates are continuous: pixel i covers [i, i + 1). To shrink without aliasing, the frame is
// tiled into square cells about one output pixel wide, and each output pixel interpolates the mean
// luma of the four cells around it. Cells are anchored to the frame, not to the crop, so a crop
// that slides over a still scene changes smoothly.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "device.h"

namespace edgedrowsy {

enum class Pixel { kGray8, kGray16, kBgr8 };

// A view of the caller's pixels. Strides are in bytes and may be negative, so RGB is BGR with a
// negative channel stride and YUYV is grey with a column stride of 2.
struct Plane {
  const std::uint8_t* data;
  int width, height;
  std::ptrdiff_t row_stride, column_stride, channel_stride;
  Pixel pixel;
};

// Takes an output position (u, v) to the frame's (xu * u + xv * v + x0, yu * u + yv * v + y0).
struct Affine {
  float xu, xv, x0, yu, yv, y0;
};

constexpr int kLongestSide = 1 << 14;  // Keeps every pixel's index inside an int.

constexpr float kBlue = 0.114f, kGreen = 0.587f, kRed = 0.299f;  // ITU-R BT.601

// A cell is averaged over this many of its rows at most, which keeps 4K frames cheap.
constexpr int kMaxCellRows = 4;

EDGEDROWSY_SHARED std::uint16_t read16(const std::uint8_t* at) {
  std::uint16_t value;
  memcpy(&value, at, sizeof value);  // The buffer need not be aligned.
  return value;
}

EDGEDROWSY_SHARED float luma(const Plane& plane, int x, int y) {
  const std::uint8_t* at = plane.data + y * plane.row_stride + x * plane.column_stride;
  if (plane.pixel == Pixel::kGray8) return at[0];
  if (plane.pixel == Pixel::kBgr8)
    return kBlue * at[0] + kGreen * at[plane.channel_stride] + kRed * at[2 * plane.channel_stride];
  return read16(at);
}

EDGEDROWSY_SHARED float clamp(float value, float low, float high) {
  value = value > low ? value : low;  // In this order, NaN becomes `low`.
  return value < high ? value : high;
}

// The side of a cell in pixels. It rounds down more often than up, because interpolation blurs too.
EDGEDROWSY_SHARED int cell_size(const Plane& plane, const Affine& map) {
  const float step = fmaxf(hypotf(map.xu, map.yu), hypotf(map.xv, map.yv));
  const int shorter = plane.width < plane.height ? plane.width : plane.height;
  return static_cast<int>(clamp(step + 0.35f, 1.0f, static_cast<float>(shorter)));
}

EDGEDROWSY_SHARED int cell_rows(int cell) { return cell < kMaxCellRows ? cell : kMaxCellRows; }

// Which row of a cell is read i-th. Rows mirror about the middle, so they shift nothing.
EDGEDROWSY_SHARED int cell_row(int cell, int i) {
  return cell <= kMaxCellRows ? i : (i * (cell - 1) + 1) / (kMaxCellRows - 1);
}

// A frame coordinate counted in cell centres, held inside the `count` whole cells.
EDGEDROWSY_SHARED float cell_position(float coordinate, float per_cell, int count) {
  return clamp(coordinate * per_cell - 0.5f, 0.0f, static_cast<float>(count - 1));
}

EDGEDROWSY_SHARED bool inside(float x, float y, float width, float height) {
  return (x >= 0.0f) & (y >= 0.0f) & (x < width) & (y < height);
}

EDGEDROWSY_SHARED float bilinear(float top_left, float top_right, float bottom_left,
                                 float bottom_right, float across, float down) {
  const float top = top_left + across * (top_right - top_left);
  const float bottom = bottom_left + across * (bottom_right - bottom_left);
  return top + down * (bottom - top);
}

// The factor that gives a crop unit contrast. The two floors keep a flat crop flat instead of
// amplifying its noise; `level` is the size of one 8-bit grey level in the frame's own counts.
EDGEDROWSY_SHARED float contrast_gain(float mean, float variance, float level) {
  const float relative = 0.01f * mean, absolute = 0.25f * level;
  return 1.0f / sqrtf(variance + relative * relative + absolute * absolute);
}

}  // namespace edgedrowsy
