// Python's view of the kernels. Everything that guards memory is checked here.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <array>

#include "cpu/digest.h"
#include "cpu/ring_pool.h"
#include "cpu/warp.h"
#include "python.h"

namespace py = pybind11;
using namespace py::literals;
using namespace edgedrowsy;

namespace {

using Floats = py::array_t<float, py::array::c_style>;

Plane view(const py::array& image) {
  const py::dtype type = image.dtype();
  const bool bytes = type.kind() == 'u' && type.itemsize() == 1;
  const bool gray = image.ndim() == 2 && (bytes || type.equal(py::dtype::of<std::uint16_t>()));
  if (!gray && !(bytes && image.ndim() == 3 && image.shape(2) >= 3))
    throw py::value_error("expected 2-D uint8 or uint16 grey, or 3-D uint8 BGR");
  if (image.size() == 0 || image.shape(0) > kLongestSide || image.shape(1) > kLongestSide)
    throw py::value_error("each side of the image must be 1 to 16384 pixels");
  return {static_cast<const std::uint8_t*>(image.data()),
          static_cast<int>(image.shape(1)),
          static_cast<int>(image.shape(0)),
          image.strides(0),
          image.strides(1),
          gray ? 0 : image.strides(2),
          !gray   ? Pixel::kBgr8
          : bytes ? Pixel::kGray8
                  : Pixel::kGray16};
}

struct Crop {
  float* data;
  int width, height;
};

Crop crop_at(Floats& crops, py::ssize_t slot) {
  constexpr py::ssize_t kLongestCrop = 1 << 13;
  if (crops.ndim() != 4 || crops.shape(1) != 1 || crops.size() == 0 ||
      crops.shape(2) > kLongestCrop || crops.shape(3) > kLongestCrop)
    throw py::value_error("crops must have the shape (n, 1, height, width), at most 8192 a side");
  if (slot < 0 || slot >= crops.shape(0)) throw py::index_error("no such crop");
  return {crops.mutable_data(slot), static_cast<int>(crops.shape(3)),
          static_cast<int>(crops.shape(2))};
}

void warp(const py::array& image, const std::array<float, 6>& m, Floats crops, py::ssize_t slot,
          float level) {
  const Plane plane = view(image);
  const Crop crop = crop_at(crops, slot);
  const py::gil_scoped_release unlocked;
  cpu::warp(plane, {m[0], m[1], m[2], m[3], m[4], m[5]}, crop.width, crop.height, crop.data);
  if (level > 0.0f) cpu::normalise(crop.data, crop.width * crop.height, level);
}

void normalise(Floats crops) {
  const Crop first = crop_at(crops, 0);
  const py::ssize_t count = crops.shape(0);
  const int size = first.width * first.height;
  const py::gil_scoped_release unlocked;
  for (py::ssize_t i = 0; i < count; ++i) cpu::normalise(first.data + i * size, size, 1.0f);
}

std::uint64_t digest(const py::array& image, int rows) {
  const Plane plane = view(image);
  if (rows < 1) throw py::value_error("at least one row must be read");
  const py::gil_scoped_release unlocked;
  return cpu::digest(plane, std::min(rows, plane.height));
}

class RingPools {
 public:
  RingPools(std::size_t streams, int channels, const python::Windows& windows)
      : pools_(streams, cpu::RingPool(channels, python::to_windows(windows))) {}

  void push(const python::Steps& given, const Floats& features) {
    const std::vector<PoolStep> steps = python::to_steps(given, pools_.size());
    if (features.ndim() != 2 || features.shape(1) != pools_.at(0).channels() ||
        features.shape(0) < py::ssize_t_cast(steps.size()))
      throw py::value_error("features must have the shape (steps or more, channels)");
    const float* row = features.data();
    const py::gil_scoped_release unlocked;
    for (const PoolStep& step : steps) {
      cpu::RingPool& pool = pools_[step.stream];
      pool.skip(step.idle);
      if (step.weight > 0.0f) pool.push(row, step.weight);
      row += pool.channels();
    }
  }

  void read(const std::vector<std::size_t>& streams, Floats out) const {
    const py::ssize_t size = pools_.at(0).windows() * (pools_[0].channels() + 1);
    const py::ssize_t pitch = out.ndim() > 1 && out.size() ? out.size() / out.shape(0) : 0;
    if (pitch < size || out.shape(0) < py::ssize_t_cast(streams.size()))
      throw py::value_error("out needs a row of windows * (channels + 1) values for each stream");
    float* rows = out.mutable_data();
    const py::gil_scoped_release unlocked;
    for (std::size_t i = 0; i < streams.size(); ++i) pools_.at(streams[i]).read(rows + i * pitch);
  }

  void clear(std::size_t stream) { pools_.at(stream).clear(); }

 private:
  std::vector<cpu::RingPool> pools_;
};

}  // namespace

PYBIND11_MODULE(_native, module) {
  module.doc() = "The affine warp and the ring pool; _native.pyi documents them.";
  module.def("warp", &warp, "image"_a.noconvert(), "affine"_a, "crops"_a.noconvert(), "slot"_a,
             "level"_a);
  module.def("normalise", &normalise, "crops"_a.noconvert());
  module.def("digest", &digest, "image"_a.noconvert(), "rows"_a);
  py::class_<RingPools>(module, "RingPools")
      .def(py::init<std::size_t, int, const python::Windows&>(), "streams"_a, "channels"_a,
           "windows"_a)
      .def("push", &RingPools::push, "steps"_a, "features"_a.noconvert())
      .def("read", &RingPools::read, "streams"_a, "out"_a.noconvert())
      .def("clear", &RingPools::clear, "stream"_a);
}
