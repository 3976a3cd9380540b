#include "digest.h"

namespace edgedrowsy::cuda {
namespace {

struct DigestArguments {
  const Plane* planes;
  std::uint32_t* hashes;
  int rows;
};

__global__ void digest_kernel(DigestArguments a) {
  const Plane plane = a.planes[blockIdx.y];
  const int rows = a.rows < plane.height ? a.rows : plane.height;
  std::uint32_t sum = 0;
  for (int i = blockIdx.x; i < rows; i += gridDim.x)
    for (int x = threadIdx.x; x < plane.width; x += kThreads)
      sum += hash_pixel(plane, x, digest_row(plane, rows, i));
  atomicAdd(a.hashes + blockIdx.y, sum);
}

}  // namespace

std::vector<std::uint32_t> Digester::run(const std::vector<Plane>& planes, int rows,
                                         Stream& stream) {
  if (planes.empty() || rows < 1) throw std::invalid_argument("nothing to hash");
  planes_.assign(planes, stream);
  hashes_.device.zero(0, planes.size(), stream);
  launch(digest_kernel, dim3(rows < 32 ? rows : 32, static_cast<unsigned>(planes.size())), stream,
         DigestArguments{planes_.get(), hashes_.device.get(), rows});
  hashes_.download(planes.size(), stream);
  stream.synchronize();
  return {hashes_.host.get(), hashes_.host.get() + planes.size()};
}

}  // namespace edgedrowsy::cuda
