"""The engines that run on an NVIDIA GPU. torch holds their buffers, streams and CUDA graphs."""
