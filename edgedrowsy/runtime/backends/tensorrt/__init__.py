"""The NVIDIA backend: building engines, and running them beside the CUDA kernels."""
