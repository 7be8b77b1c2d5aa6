"""The part of CuPy that the runner uses, on host memory. A "PTX" file is a host library."""

import ctypes
import time
from types import SimpleNamespace

import numpy as np

__version__ = "mock"

launched = []
"""The path of the module of each launch."""


class CUDARuntimeError(RuntimeError):
    pass


class CUDADriverError(RuntimeError):
    pass


class ndarray:
    def __init__(self, shape, dtype, memptr):
        self.data = memptr
        self.host = np.frombuffer((ctypes.c_uint8 * shape[0]).from_address(memptr.ptr), dtype)

    def set(self, array):
        assert (array.shape, array.dtype) == (self.host.shape, self.host.dtype)
        self.host[:] = array

    def get(self):
        return self.host.copy()


def empty(shape, dtype):
    storage = np.full(shape, 0xA5, dtype)
    return ndarray(shape, dtype, SimpleNamespace(ptr=storage.ctypes.data, owner=storage))


class RawModule:
    def __init__(self, *, path):
        self.path = path
        try:
            self.library = ctypes.CDLL(path)
        except OSError as error:
            raise CUDADriverError("CUDA_ERROR_INVALID_PTX") from error

    def get_global(self, name):
        return SimpleNamespace(ptr=ctypes.addressof(ctypes.c_char.in_dll(self.library, name)))

    def get_function(self, name):
        launch = self.library[f"launch_{name}"]
        launch.restype = ctypes.c_bool

        def kernel(grid, block, args, *, shared_mem=0):
            assert all(isinstance(each, tuple) for each in (grid, block, args))
            assert all(argument.size == 1 for argument in args)
            pointers = (ctypes.c_void_p * len(args))(*(each.ctypes.data for each in args))
            sizes = (ctypes.c_size_t * len(args))(*(each.itemsize for each in args))
            launched.append(self.path)
            assert launch(grid[0], block[0], pointers, sizes, ctypes.c_size_t(len(args)))

        return kernel


class Event:
    def record(self):
        self.time = time.perf_counter()

    def synchronize(self):
        pass


cuda = SimpleNamespace(
    Event=Event,
    get_elapsed_time=lambda start, end: 1000 * (end.time - start.time),
    runtime=SimpleNamespace(
        CUDARuntimeError=CUDARuntimeError, getDeviceProperties=lambda _: {"name": b"Mock GPU"}
    ),
    driver=SimpleNamespace(CUDADriverError=CUDADriverError),
)
