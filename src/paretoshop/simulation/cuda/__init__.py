"""The simulator on an NVIDIA GPU: the same source, with the threads of a warp in place of SIMD lanes."""
