"""TensorRT build profiles. Installed as `edgedrowsy.profiles`."""
