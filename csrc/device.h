// Marks arithmetic that the CPU and CUDA kernels share.
#pragma once

#if defined(__CUDACC__)
#define EDGEDROWSY_SHARED __host__ __device__ inline
#else
#define EDGEDROWSY_SHARED inline
#endif
