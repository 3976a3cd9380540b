#include "ring_pool.h"

namespace edgedrowsy::cuda {
namespace {

struct RingArguments {
  const RingJob* jobs;
  const PoolWindow* windows;
  float* rings;
  float* values;  // The features to push, or the means that are read.
  std::size_t ring_size;
  int capacity, width, pitch;
};

// One block for each stream, and one thread for each channel.
__global__ void push_kernel(RingArguments a) {
  const RingJob job = a.jobs[blockIdx.x];
  float* rows = a.rings + job.step.stream * a.ring_size;
  float* blocks = rows + a.capacity * a.width;
  for (int channel = threadIdx.x; channel < a.width; channel += kThreads) {
    for (int i = 1; i <= job.step.idle; ++i)
      store(rows, blocks, a.width, (job.newest + i) % a.capacity, channel, 0.0f);
    if (job.step.weight > 0.0f)
      store(rows, blocks, a.width, (job.newest + job.step.idle + 1) % a.capacity, channel,
            weighted(a.values + blockIdx.x * a.pitch, a.width, channel, job.step.weight));
  }
}

// One block for each window of each stream.
__global__ void read_kernel(RingArguments a) {
  const RingJob job = a.jobs[blockIdx.y];
  const float* rows = a.rings + job.step.stream * a.ring_size;
  const float* blocks = rows + a.capacity * a.width;
  const int last = a.width - 1;
  for (int channel = threadIdx.x; channel < a.width; channel += kThreads) {
    float sum = 0.0f, total = 0.0f;
    const auto add = [&](const float* row, float weight) {
      sum += weight * row[channel];
      total += weight * row[last];
    };
    visit_window(
        a.windows[blockIdx.x], job.newest, a.capacity,
        [&](int row, float weight) { add(rows + row * a.width, weight); },
        [&](int block) { add(blocks + block * a.width, 1.0f); });
    a.values[blockIdx.y * a.pitch + blockIdx.x * a.width + channel] =
        channel == last ? total : weighted_mean(sum, total);
  }
}

}  // namespace

RingPools::RingPools(std::size_t streams, int channels, const std::vector<PoolWindow>& windows,
                     cudaStream_t stream)
    : capacity_(ring_capacity(channels, windows)),
      width_(channels + 1),
      ring_size_(static_cast<std::size_t>(capacity_ + capacity_ / kBlockSteps) * width_),
      newest_(streams),
      windows_(windows.size()),
      device_jobs_(streams),
      rings_(streams * ring_size_) {
  jobs_.reserve(streams);
  windows_.assign(windows, stream);
  for (std::size_t index = 0; index < streams; ++index) clear(index, stream);
}

void RingPools::clear(std::size_t index, cudaStream_t stream) {
  newest_.at(index) = capacity_ - 1;
  rings_.zero(index * ring_size_, ring_size_, stream);
}

void RingPools::push(const std::vector<PoolStep>& steps, const DeviceArray<float>& features,
                     cudaStream_t stream) {
  if (steps.size() * (width_ - 1) > features.size()) throw std::length_error("too few features");
  if (steps.empty()) return;
  jobs_.clear();
  for (PoolStep step : steps) {
    if (step.idle >= capacity_) {
      clear(step.stream, stream);
      step.idle = 0;
    }
    int& newest = newest_.at(step.stream);
    jobs_.push_back({step, newest});
    newest = (newest + step.idle + (step.weight > 0.0f)) % capacity_;
  }
  device_jobs_.assign(jobs_, stream);
  launch(push_kernel, dim3(static_cast<unsigned>(jobs_.size())), stream,
         RingArguments{device_jobs_.get(), nullptr, rings_.get(), features.get(), ring_size_,
                       capacity_, width_, width_ - 1});
}

void RingPools::read(const std::vector<int>& streams, DeviceArray<float>& out, int pitch,
                     cudaStream_t stream) {
  const int windows = static_cast<int>(windows_.size());
  if (pitch < windows * width_ || streams.size() * pitch > out.size())
    throw std::length_error("the buffer is too small for the means");
  if (streams.empty()) return;
  jobs_.clear();
  for (const int index : streams) jobs_.push_back({{index, 0, 0.0f}, newest_.at(index)});
  device_jobs_.assign(jobs_, stream);
  launch(read_kernel, dim3(windows, static_cast<unsigned>(jobs_.size())), stream,
         RingArguments{device_jobs_.get(), windows_.get(), rings_.get(), out.get(), ring_size_,
                       capacity_, width_, pitch});
}

}  // namespace edgedrowsy::cuda
