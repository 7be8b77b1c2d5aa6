"""The part of CuPy that the runner uses, on host memory. A module is a host library."""

__version__ = "stand-in"
