"""The front end and the descriptors on NVIDIA GPUs, compiled by Triton."""
