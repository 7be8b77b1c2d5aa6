"""Build kernels with and without the plugin, and compare and time them on an NVIDIA GPU."""
