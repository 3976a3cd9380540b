// Holds every instruction set's kernels to plain references. Each buffer is allocated at its exact
// size, so that the sanitizers see any read past it.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <random>
#include <vector>

#include "cpu/digest.h"
#include "cpu/ring_pool.h"
#include "cpu/warp.h"

using namespace edgedrowsy;

namespace {

std::mt19937 generator(7);
int checks = 0;

int pick(int low, int high) { return std::uniform_int_distribution<int>(low, high)(generator); }
double uniform(double low, double high) {
  return std::uniform_real_distribution<double>(low, high)(generator);
}

void expect(bool holds, const char* what, double got = 0, double wanted = 0) {
  ++checks;
  if (holds) return;
  std::printf("FAILED %s: got %g, wanted %g\n", what, got, wanted);
  std::exit(1);
}

struct Image {
  std::vector<std::uint8_t> bytes;
  std::vector<double> luma;
  Plane plane;
};

Image random_image() {
  const int width = pick(1, 70), height = pick(1, 70);
  const Pixel pixel = static_cast<Pixel>(pick(0, 2));
  const int size = pixel == Pixel::kGray8 ? 1 : pixel == Pixel::kGray16 ? 2 : 3;
  const int step = size + (pick(0, 2) ? pick(0, 1) : pick(0, 5)), pitch = step * width + pick(0, 3);
  const bool mirrored = !pick(0, 5), flipped = !pick(0, 3), red_first = size == 3 && pick(0, 1);
  Image image;
  image.bytes.resize(pitch * (height - 1) + step * (width - 1) + size);
  for (auto& byte : image.bytes) byte = pick(0, 255);
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x) {
      const auto* p = &image.bytes[(flipped ? height - 1 - y : y) * pitch +
                                   (mirrored ? width - 1 - x : x) * step];
      image.luma.push_back(
          size == 1 ? p[0]
          : size == 2
              ? p[0] + 256 * p[1]
              : (114 * p[red_first ? 2 : 0] + 587 * p[1] + 299 * p[red_first ? 0 : 2]) / 1000.0);
    }
  const int first = flipped * pitch * (height - 1) + mirrored * step * (width - 1) + 2 * red_first;
  image.plane = {&image.bytes[first],
                 width,
                 height,
                 flipped ? -pitch : pitch,
                 mirrored ? -step : step,
                 size < 3    ? 0
                 : red_first ? -1
                             : 1,
                 pixel};
  return image;
}

// Written as a separable filter over pixels, where the kernel shrinks and then interpolates.
double reference_sample(const Image& image, int cell, double x, double y) {
  const auto tent = [&](double at, int pixel, int pixels) {
    const int cells = pixels / cell;
    const double centre = std::clamp(at / cell, 0.5, cells - 0.5);
    return pixel / cell < cells ? std::max(0.0, 1 - std::abs(pixel / cell + 0.5 - centre)) : 0.0;
  };
  double sum = 0, total = 0;
  for (int row = 0; row < image.plane.height; ++row) {
    const double third = (cell - 1) / 3.0;
    const bool read =
        cell <= 4 || row % cell == std::lround(std::round(row % cell / third) * third);
    const double down = read * tent(y, row, image.plane.height);
    for (int column = 0; down > 0 && column < image.plane.width; ++column) {
      const double weight = down * tent(x, column, image.plane.width);
      sum += weight * image.luma[row * image.plane.width + column];
      total += weight;
    }
  }
  return sum / total;
}

void test_warp(cpu::Isa isa) {
  for (int trial = 0; trial < 400; ++trial) {
    const Image image = random_image();
    const Plane& plane = image.plane;
    const int width = pick(1, 35), height = pick(1, 9);
    const double scale = std::exp(uniform(-1.5, 2.5)), turn = uniform(-3.2, 3.2);
    const float cos = scale * std::cos(turn), sin = scale * std::sin(turn);
    const Affine map{cos, -sin, static_cast<float>(uniform(-5, plane.width + 5)),
                     sin, cos,  static_cast<float>(uniform(-5, plane.height + 5))};
    std::vector<float> out(width * height);
    cpu::warp(plane, map, width, height, out.data(), isa);
    const double tolerance = plane.pixel == Pixel::kGray16 ? 3.0 : 0.012;
    for (int i = 0; i < width * height; ++i) {
      const double u = i % width + 0.5, v = i / width + 0.5;
      const double x = cos * u - sin * v + map.x0, y = sin * u + cos * v + map.y0;
      const double margin = std::min({x, y, plane.width - x, plane.height - y});
      if (margin < -1e-3) expect(std::isnan(out[i]), "NaN outside the frame", out[i]);
      if (margin < 1e-3) continue;
      const double wanted = reference_sample(image, cell_size(plane, map), x, y);
      expect(std::abs(out[i] - wanted) < tolerance, "warp", out[i], wanted);
    }
    cpu::normalise(out.data(), width * height, 1.0f, isa);
    double sum = 0, squares = 0;
    for (const float value : out) sum += value, squares += value * value;
    expect(std::abs(sum) < 1e-3 * out.size(), "zero mean", sum);
    expect(squares <= 1.001 * out.size(), "at most unit contrast", squares);
  }
}

void test_warp_survives_any_map(cpu::Isa isa) {
  const float infinity = std::numeric_limits<float>::infinity();
  const float odd[] = {0, 1, -1, 1e-30f, 1e9f, -1e9f, 3e38f, infinity, -infinity, std::nanf("")};
  for (int trial = 0; trial < 2000; ++trial) {
    const Image image = random_image();
    const auto any = [&] { return odd[pick(0, 9)]; };
    std::vector<float> out(17 * 3);
    cpu::warp(image.plane, {any(), any(), any(), any(), any(), any()}, 17, 3, out.data(), isa);
    cpu::normalise(out.data(), 17 * 3, 1.0f, isa);
    for (const float value : out) expect(std::isfinite(value), "finite network input", value);
  }
}

void test_digest_sees_any_changed_pixel() {
  for (int trial = 0; trial < 500; ++trial) {
    Image image = random_image();
    const Plane& plane = image.plane;
    const std::uint64_t before = cpu::digest(plane, plane.height);
    image.bytes[plane.data - image.bytes.data() + pick(0, plane.height - 1) * plane.row_stride +
                pick(0, plane.width - 1) * plane.column_stride] ^= 1 << pick(0, 7);
    expect(cpu::digest(plane, plane.height) != before, "digest");
  }
}

void test_ring_pool() {
  for (int trial = 0; trial < 60; ++trial) {
    const int channels = pick(1, 35);
    const std::vector<PoolWindow> windows{{pick(1, 130), 0}, {pick(1, 130), pick(1, 140)}};
    cpu::RingPool pool(channels, windows);
    std::vector<std::vector<float>> history;  // The features, then the weight.
    std::vector<float> out(2 * (channels + 1));
    for (int step = 0; step < 400; ++step) {
      auto& row = history.emplace_back(channels + 1);
      for (float& value : row) value = uniform(0, 1);
      row[channels] *= pick(0, 3) > 0;
      pool.push(row.data(), row[channels]);
      pool.read(out.data());
      const int channel = pick(0, channels - 1);
      for (int w = 0; w < 2; ++w) {
        const auto [length, cutoff] = windows[w];
        double sum = 0, total = 0;
        for (int n = std::max(1, length - step); n <= length; ++n) {  // Equation 3.
          const auto& old = history[step - (length - n)];
          const double gate = cutoff ? 0.5 + 0.5 * std::tanh(0.75 * (n - length + cutoff)) : 1;
          sum += gate * old[channels] * old[channel];
          total += gate * old[channels];
        }
        const float* got = &out[w * (channels + 1)];
        const double mean = sum / std::max(total, 0.01);
        expect(std::abs(got[channel] - mean) < 1e-5, "pooled mean", got[channel], mean);
        expect(std::abs(got[channels] - total) < 1e-4, "pooled weight", got[channels], total);
      }
    }
  }
}

// Three days of steps, with spikes that would stay in a running sum for ever.
void test_ring_pool_does_not_drift() {
  cpu::RingPool pool(1, {{600, 0}, {600, 50}});
  for (int step = 0; step < 3 * 864000; ++step) {
    const float value = step % 1000 ? 0.001f * (step % 997) : 1e12f;
    pool.push(&value, 1.0f);
  }
  const float quarter = 0.25f;
  for (int step = 0; step < 600; ++step) pool.push(&quarter, 1.0f);
  float out[4];
  pool.read(out);
  expect(out[0] == quarter && out[1] == 600.0f, "exact mean after days", out[0], quarter);
  expect(std::abs(out[2] - quarter) < 1e-6, "equation 3 after days", out[2], quarter);
}

}  // namespace

int main() {
  for (int isa = 0; isa <= static_cast<int>(cpu::best_isa()); ++isa) {
    test_warp(static_cast<cpu::Isa>(isa));
    test_warp_survives_any_map(static_cast<cpu::Isa>(isa));
  }
  test_digest_sees_any_changed_pixel();
  test_ring_pool();
  test_ring_pool_does_not_drift();
  std::printf("ok: %d checks\n", checks);
}
