// Python's view of the CUDA kernels. The caller makes the right context current.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <array>

#include "../python.h"
#include "digest.h"
#include "ring_pool.h"
#include "warp.h"

namespace py = pybind11;
using namespace edgedrowsy;
using namespace edgedrowsy::cuda;

namespace {

using Buffer = Mirrored<float>;
using Unlocked = py::call_guard<py::gil_scoped_release>;

struct CapturedGraph {
  Graph graph;
};

Plane make_plane(std::uintptr_t address, const std::vector<int>& shape,
                 const std::vector<std::ptrdiff_t>& strides, int item_size) {
  const bool gray = shape.size() == 2 && (item_size == 1 || item_size == 2);
  if (strides.size() != shape.size() ||
      !(gray || (shape.size() == 3 && shape[2] >= 3 && item_size == 1)))
    throw py::value_error("expected 2-D uint8 or uint16 grey, or 3-D uint8 BGR");
  if (std::min(shape[0], shape[1]) < 1 || std::max(shape[0], shape[1]) > kLongestSide)
    throw py::value_error("each side of the image must be 1 to 16384 pixels");
  return {reinterpret_cast<const std::uint8_t*>(address),
          shape[1],
          shape[0],
          strides[0],
          strides[1],
          gray ? 0 : strides[2],
          !gray            ? Pixel::kBgr8
          : item_size == 1 ? Pixel::kGray8
                           : Pixel::kGray16};
}

bool is_readable(std::uintptr_t address, int device) {
  cudaPointerAttributes memory;
  EDGEDROWSY_CHECK(cudaPointerGetAttributes(&memory, reinterpret_cast<const void*>(address)));
  if (memory.type == cudaMemoryTypeDevice) return memory.device == device;
  return memory.type != cudaMemoryTypeUnregistered;
}

void bind_runtime(py::module_& module) {
  py::class_<CapturedGraph>(module, "Graph");
  py::class_<Stream>(module, "Stream")
      .def(py::init<>())
      .def_property_readonly(
          "handle",
          [](const Stream& stream) {
            return reinterpret_cast<std::uintptr_t>(static_cast<cudaStream_t>(stream));
          })
      .def("synchronize", &Stream::synchronize, Unlocked())
      .def("wait_for",
           [](Stream& stream, std::uintptr_t producer) {
             stream.wait_for(reinterpret_cast<cudaStream_t>(producer));
           })
      .def("begin_capture", &Stream::begin_capture)
      .def("end_capture", [](Stream& stream) { return CapturedGraph{stream.end_capture()}; })
      .def(
          "launch",
          [](Stream& stream, const CapturedGraph& captured) {
            EDGEDROWSY_CHECK(cudaGraphLaunch(captured.graph.get(), stream));
          },
          Unlocked());
  py::class_<Buffer>(module, "Buffer")
      .def(py::init<std::size_t>())
      .def_property_readonly("host",
                             [](const py::object& self) {
                               const Buffer& buffer = self.cast<const Buffer&>();
                               return py::array_t<float>(py::ssize_t_cast(buffer.device.size()),
                                                         buffer.host.get(), self);
                             })
      .def_property_readonly("address",
                             [](const Buffer& buffer) {
                               return reinterpret_cast<std::uintptr_t>(buffer.device.get());
                             })
      .def("upload",
           [](Buffer& buffer, std::size_t count, Stream& stream) { buffer.upload(count, stream); })
      .def("download", [](Buffer& buffer, std::size_t count, Stream& stream) {
        buffer.download(count, stream);
      });
  module.def("is_readable", &is_readable);
}

void bind_kernels(py::module_& module) {
  py::class_<Plane>(module, "Plane").def(py::init(&make_plane));
  py::class_<Warper>(module, "Warper")
      .def(py::init<int, int, int>())
      .def_property_readonly("pending", &Warper::pending)
      .def("add",
           [](Warper& warper, const Plane& plane, const std::array<float, 6>& m, int slot,
              float level) {
             warper.add({plane, {m[0], m[1], m[2], m[3], m[4], m[5]}, slot, level});
           })
      .def(
          "run",
          [](Warper& warper, Buffer& crops, Stream& stream) { warper.run(crops.device, stream); },
          Unlocked());
  py::class_<Digester>(module, "Digester")
      .def(py::init<std::size_t>())
      .def("run", &Digester::run, Unlocked());
  py::class_<RingPools>(module, "RingPools")
      .def(py::init([](std::size_t streams, int channels, const python::Windows& windows,
                       Stream& stream) {
        return std::make_unique<RingPools>(streams, channels, python::to_windows(windows), stream);
      }))
      .def(
          "push",
          [](RingPools& pools, const python::Steps& steps, Buffer& features, Stream& stream) {
            pools.push(python::to_steps(steps, pools.streams()), features.device, stream);
          },
          Unlocked())
      .def(
          "read",
          [](RingPools& pools, const std::vector<int>& streams, Buffer& out, int pitch,
             Stream& stream) { pools.read(streams, out.device, pitch, stream); },
          Unlocked())
      .def("clear",
           [](RingPools& pools, std::size_t index, Stream& stream) { pools.clear(index, stream); });
}

}  // namespace

PYBIND11_MODULE(_cuda, module) {
  module.doc() =
      "The warp, the frame hash and the ring pool on a GPU, with their memory and stream.";
  bind_runtime(module);
  bind_kernels(module);
}
