#include "warp.h"

namespace edgedrowsy::cuda {
namespace {

struct WarpArguments {
  const WarpJob* jobs;
  float* crops;
  int width, height;
};

__device__ float cell_mean(const Plane& plane, int cell, int column, int row) {
  float sum = 0.0f;
  for (int i = 0; i < cell_rows(cell); ++i)
    for (int x = 0; x < cell; ++x)
      sum += luma(plane, column * cell + x, row * cell + cell_row(cell, i));
  return sum / static_cast<float>(cell * cell_rows(cell));
}

// One thread for each pixel of each crop.
__global__ void warp_kernel(WarpArguments a) {
  const int pixel = blockIdx.x * kThreads + threadIdx.x;
  if (pixel >= a.width * a.height) return;
  const WarpJob job = a.jobs[blockIdx.y];
  const Plane& plane = job.plane;
  const float u = pixel % a.width + 0.5f, v = pixel / a.width + 0.5f;
  const float x = job.map.xu * u + (job.map.xv * v + job.map.x0);
  const float y = job.map.yu * u + (job.map.yv * v + job.map.y0);
  float value = nanf("");
  if (inside(x, y, plane.width, plane.height)) {
    const int cell = cell_size(plane, job.map);
    const int columns = plane.width / cell, rows = plane.height / cell;
    const float column = cell_position(x, 1.0f / cell, columns),
                row = cell_position(y, 1.0f / cell, rows);
    const int left = static_cast<int>(column), right = left + (left + 1 < columns);
    const int top = static_cast<int>(row), bottom = top + (top + 1 < rows);
    value = bilinear(cell_mean(plane, cell, left, top), cell_mean(plane, cell, right, top),
                     cell_mean(plane, cell, left, bottom), cell_mean(plane, cell, right, bottom),
                     column - left, row - top);
  }
  a.crops[static_cast<std::size_t>(job.slot) * a.width * a.height + pixel] = value;
}

// In a fixed order, so that the same frame always gives the same crop.
__device__ float block_sum(float value) {
  __shared__ float partial[kThreads];
  partial[threadIdx.x] = value;
  __syncthreads();
  for (unsigned half = kThreads / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  const float sum = partial[0];
  __syncthreads();  // Nobody may start the next sum before all have read this one.
  return sum;
}

// One block for each crop.
__global__ void normalise_kernel(WarpArguments a) {
  const float level = a.jobs[blockIdx.x].level;
  if (level <= 0.0f) return;
  const int count = a.width * a.height;
  float* values = a.crops + static_cast<std::size_t>(a.jobs[blockIdx.x].slot) * count;
  float sum = 0.0f, seen = 0.0f, squares = 0.0f;
  for (int i = threadIdx.x; i < count; i += kThreads)
    if (values[i] == values[i]) sum += values[i], seen += 1.0f;
  seen = fmaxf(block_sum(seen), 1.0f);
  const float mean = block_sum(sum) / seen;
  for (int i = threadIdx.x; i < count; i += kThreads) {
    values[i] = values[i] == values[i] ? values[i] - mean : 0.0f;
    squares += values[i] * values[i];
  }
  const float gain = contrast_gain(mean, block_sum(squares) / seen, level);
  for (int i = threadIdx.x; i < count; i += kThreads) values[i] *= gain;
}

}  // namespace

Warper::Warper(int slots, int width, int height)
    : width_(width), height_(height), device_jobs_(slots) {
  if (slots < 1 || slots > 65535 || width < 1 || height < 1 || width > 8192 || height > 8192)
    throw std::invalid_argument("expected 1 to 65535 crops of 1 to 8192 pixels a side");
  jobs_.reserve(slots);
}

void Warper::add(const WarpJob& job) {
  const std::size_t slots = device_jobs_.size();
  if (job.slot < 0 || static_cast<std::size_t>(job.slot) >= slots || jobs_.size() == slots)
    throw std::out_of_range("no such crop");
  jobs_.push_back(job);
}

void Warper::run(DeviceArray<float>& crops, cudaStream_t stream) {
  if (crops.size() < device_jobs_.size() * width_ * height_)
    throw std::length_error("the buffer is too small for the crops");
  const unsigned count = static_cast<unsigned>(jobs_.size());
  if (count == 0) return;
  device_jobs_.assign(jobs_, stream);
  jobs_.clear();
  const WarpArguments arguments{device_jobs_.get(), crops.get(), width_, height_};
  launch(warp_kernel, dim3((width_ * height_ + kThreads - 1) / kThreads, count), stream, arguments);
  launch(normalise_kernel, dim3(count), stream, arguments);
}

}  // namespace edgedrowsy::cuda
