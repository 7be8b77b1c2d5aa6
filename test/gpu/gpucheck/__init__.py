"""Build kernels with and without the plugin, and compare the two on an NVIDIA GPU."""
