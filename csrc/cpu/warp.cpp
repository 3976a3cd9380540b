#include "warp.h"

#include <algorithm>
#include <cassert>
#include <cstdlib>
#include <limits>
#include <vector>

namespace edgedrowsy::cpu {
namespace {

constexpr float kOutside = std::numeric_limits<float>::quiet_NaN();

// The cells that a crop touches.
struct Window {
  int cell, left, top, columns, rows;
};

// Scratch memory only grows, so a stream allocates nothing after its first frames.
struct Scratch {
  std::vector<std::uint16_t> bytes;
  std::vector<float> line, cells, across, down, corners;
  std::vector<int> index;
};

template <class T>
T* reserve(std::vector<T>& buffer, std::size_t count) {
  if (buffer.size() < count) buffer.resize(count);
  return buffer.data();
}

Window find_window(const Plane& plane, const Affine& map, int width, int height) {
  const int cell = cell_size(plane, map);
  const auto span = [&](float along_u, float along_v, float origin, int pixels) {
    const float u = along_u * width, v = along_v * height;
    const float low = origin + std::min(u, 0.0f) + std::min(v, 0.0f);
    const float high = origin + std::max(u, 0.0f) + std::max(v, 0.0f);
    const int count = pixels / cell;
    const int first = static_cast<int>(cell_position(low, 1.0f / cell, count));
    const int last = static_cast<int>(cell_position(high, 1.0f / cell, count)) + 1;
    return std::pair{first, std::clamp(last, first, count - 1) - first + 1};
  };
  const auto [left, columns] = span(map.xu, map.xv, map.x0, plane.width);
  const auto [top, rows] = span(map.yu, map.yv, map.y0, plane.height);
  return {cell, left, top, columns, rows};
}

template <int kRows>
void add_rows(const std::uint8_t* const* rows, int count, std::uint16_t* __restrict sums) {
  const std::uint8_t* from[kRows];
  std::copy_n(rows, kRows, from);
  for (int i = 0; i < count; ++i) {
    std::uint16_t sum = 0;
    for (int row = 0; row < kRows; ++row) sum += from[row][i];
    sums[i] = sum;
  }
}

template <int kStep>
void pick_gray(const std::uint16_t* __restrict sums, int count, float* __restrict line) {
  for (int x = 0; x < count; ++x) line[x] = sums[x * kStep];
}

template <int kStep>
void mix_colours(const std::uint16_t* __restrict sums, int count, float first, float third,
                 float* __restrict line) {
  for (int x = 0; x < count; ++x)
    line[x] = first * sums[x * kStep] + kGreen * sums[x * kStep + 1] + third * sums[x * kStep + 2];
}

// Whether a row's 8-bit pixels lie close enough to be added as one run of bytes.
bool is_packed(const Plane& plane) {
  if (plane.pixel == Pixel::kGray8) return plane.column_stride == 1 || plane.column_stride == 2;
  return plane.pixel == Pixel::kBgr8 && std::abs(plane.channel_stride) == 1 &&
         (plane.column_stride == 3 || plane.column_stride == 4);
}

// Adding rows before mixing colours does the costly step once for up to four pixels.
void sum_packed(const Plane& plane, int x, int y, int count, int cell, Scratch& scratch,
                float* line) {
  const bool colour = plane.pixel == Pixel::kBgr8, red_first = colour && plane.channel_stride < 0;
  const int step = static_cast<int>(plane.column_stride);
  const int bytes = (count - 1) * step + (colour ? 3 : 1);
  const std::uint8_t* rows[kMaxCellRows] = {};
  for (int i = 0; i < cell_rows(cell); ++i)
    rows[i] = plane.data + (y + cell_row(cell, i)) * plane.row_stride + x * step - 2 * red_first;

  std::uint16_t* sums = reserve(scratch.bytes, static_cast<std::size_t>(count) * step);
  switch (cell_rows(cell)) {
    case 1:
      add_rows<1>(rows, bytes, sums);
      break;
    case 2:
      add_rows<2>(rows, bytes, sums);
      break;
    case 3:
      add_rows<3>(rows, bytes, sums);
      break;
    default:
      add_rows<kMaxCellRows>(rows, bytes, sums);
  }
  const float first = red_first ? kRed : kBlue, third = red_first ? kBlue : kRed;
  switch (step) {
    case 1:
      pick_gray<1>(sums, count, line);
      break;
    case 2:
      pick_gray<2>(sums, count, line);
      break;
    case 3:
      mix_colours<3>(sums, count, first, third, line);
      break;
    default:
      mix_colours<4>(sums, count, first, third, line);
  }
}

void sum_strided(const Plane plane, int x, int y, int count, int cell, float* __restrict line) {
  std::fill_n(line, count, 0.0f);
  for (int i = 0; i < cell_rows(cell); ++i)
    for (int at = 0; at < count; ++at) line[at] += luma(plane, x + at, y + cell_row(cell, i));
}

void sum_packed16(const Plane& plane, int x, int y, int count, int cell, float* __restrict line) {
  std::fill_n(line, count, 0.0f);
  for (int i = 0; i < cell_rows(cell); ++i) {
    const std::uint8_t* row = plane.data + (y + cell_row(cell, i)) * plane.row_stride + 2 * x;
    for (int at = 0; at < count; ++at) line[at] += read16(row + 2 * at);
  }
}

template <int kCell>  // 0 takes the size at run time.
void mean_across(const float* __restrict line, int columns, int cell, float* __restrict cells) {
  const int size = kCell ? kCell : cell;
  const float share = 1.0f / (size * cell_rows(size));
  for (int column = 0; column < columns; ++column) {
    float sum = 0.0f;
    for (int i = 0; i < size; ++i) sum += line[column * size + i];
    cells[column] = sum * share;
  }
}

// A fresh frame is not in the cache, and a crop's rows are too short for the hardware to foresee.
// Unless it is inlined, GCC drops this as having no effect.
[[gnu::always_inline]] inline void prefetch(const Plane& plane, const Window& window, int row) {
#if defined(__GNUC__)
  constexpr int kLineBytes = 64;
  if (row >= window.rows || plane.column_stride < 1 || plane.column_stride > 4) return;
  const int step = static_cast<int>(plane.column_stride);
  const int last = (window.columns * window.cell - 1) * step;
  for (int i = 0; i < cell_rows(window.cell); ++i) {
    const int y = (window.top + row) * window.cell + cell_row(window.cell, i);
    const std::uint8_t* first = plane.data + y * plane.row_stride + window.left * window.cell * step;
    for (int at = 0; at < last; at += kLineBytes) __builtin_prefetch(first + at);
    __builtin_prefetch(first + last);
  }
#endif
}

// Fills the window's cells, with the last column and row repeated so that sampling needs no branch.
const float* shrink(const Plane& plane, const Window& window, Scratch& scratch) {
  const int cell = window.cell, count = window.columns * cell, pitch = window.columns + 1;
  float* line = reserve(scratch.line, count);
  float* cells = reserve(scratch.cells, static_cast<std::size_t>(pitch) * (window.rows + 1));
  const int ahead = 1 + 2048 / (count * cell_rows(cell));
  for (int row = 0; row < ahead; ++row) prefetch(plane, window, row);
  for (int row = 0; row < window.rows; ++row) {
    prefetch(plane, window, row + ahead);
    const int x = window.left * cell, y = (window.top + row) * cell;
    if (is_packed(plane))
      sum_packed(plane, x, y, count, cell, scratch, line);
    else if (plane.pixel == Pixel::kGray16 && plane.column_stride == 2)
      sum_packed16(plane, x, y, count, cell, line);
    else
      sum_strided(plane, x, y, count, cell, line);

    float* to = cells + row * pitch;
    switch (cell) {
      case 1:
        mean_across<1>(line, window.columns, cell, to);
        break;
      case 2:
        mean_across<2>(line, window.columns, cell, to);
        break;
      case 3:
        mean_across<3>(line, window.columns, cell, to);
        break;
      case 4:
        mean_across<4>(line, window.columns, cell, to);
        break;
      default:
        mean_across<0>(line, window.columns, cell, to);
    }
    to[window.columns] = to[window.columns - 1];
  }
  std::copy_n(cells + (window.rows - 1) * pitch, pitch, cells + window.rows * pitch);
  return cells;
}

// Three passes over each row: only the middle one, which fetches cells in pairs, cannot vectorise.
void sample(const Plane& plane, const Affine map, const Window window, const float* cells,
            int width, int height, Scratch& scratch, float* __restrict out) {
  float* __restrict across = reserve(scratch.across, width);
  float* __restrict down = reserve(scratch.down, width);
  float* __restrict upper = reserve(scratch.corners, 4 * width);
  float* __restrict lower = upper + 2 * width;
  int* __restrict index = reserve(scratch.index, width);
  const int pitch = window.columns + 1;
  const float per_cell = 1.0f / window.cell, frame_width = plane.width, frame_height = plane.height;
  const float left = window.left * window.cell, top = window.top * window.cell;
  for (int v = 0; v < height; ++v, out += width) {
    const float row_x = map.xv * (v + 0.5f) + map.x0, row_y = map.yv * (v + 0.5f) + map.y0;
    for (int u = 0; u < width; ++u) {
      const float x = map.xu * (u + 0.5f) + row_x, y = map.yu * (u + 0.5f) + row_y;
      const float column = cell_position(x - left, per_cell, window.columns);
      const float row = cell_position(y - top, per_cell, window.rows);
      const int whole_column = static_cast<int>(column), whole_row = static_cast<int>(row);
      index[u] = whole_row * pitch + whole_column;
      down[u] = row - whole_row;
      // Adding NaN rather than choosing it leaves GCC no branch to make.
      across[u] =
          column - whole_column + (inside(x, y, frame_width, frame_height) ? 0.0f : kOutside);
    }
    for (int u = 0; u < width; ++u) {
      const float* at = cells + index[u];
      std::memcpy(upper + 2 * u, at, 2 * sizeof(float));
      std::memcpy(lower + 2 * u, at + pitch, 2 * sizeof(float));
    }
    for (int u = 0; u < width; ++u)
      out[u] = bilinear(upper[2 * u], upper[2 * u + 1], lower[2 * u], lower[2 * u + 1], across[u],
                        down[u]);
  }
}

void normalise_values(float* values, int count, float level) {
  float sum = 0.0f, seen = 0.0f, squares = 0.0f;
#pragma omp simd reduction(+ : sum, seen)
  for (int i = 0; i < count; ++i) {
    sum += values[i] == values[i] ? values[i] : 0.0f;
    seen += values[i] == values[i] ? 1.0f : 0.0f;
  }
  seen = std::max(seen, 1.0f);
  const float mean = sum / seen;
#pragma omp simd reduction(+ : squares)
  for (int i = 0; i < count; ++i) {
    values[i] = values[i] == values[i] ? values[i] - mean : 0.0f;
    squares += values[i] * values[i];
  }
  const float gain = contrast_gain(mean, squares / seen, level);
  for (int i = 0; i < count; ++i) values[i] *= gain;
}

}  // namespace

void warp(const Plane& plane, const Affine& map, int width, int height, float* out, Isa isa) {
  assert(plane.width > 0 && plane.height > 0 && width > 0 && height > 0);
  thread_local Scratch per_thread;
  Scratch& scratch = per_thread;
  const Window window = find_window(plane, map, width, height);
  run(isa, [&] {
    sample(plane, map, window, shrink(plane, window, scratch), width, height, scratch, out);
  });
}

void normalise(float* values, int count, float level, Isa isa) {
  assert(level > 0.0f);
  run(isa, [&] { normalise_values(values, count, level); });
}

}  // namespace edgedrowsy::cpu
