import ctypes
import os
import time

from cupy.cuda import traced

memcpyHostToDevice, memcpyDeviceToHost, memcpyDeviceToDevice = 1, 2, 3

allocations = []
events = []


class CUDARuntimeError(RuntimeError):
    pass


@traced
def setDevice(device):
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "":
        raise CUDARuntimeError("cudaErrorNoDevice: no CUDA-capable device is detected")


@traced
def deviceSynchronize():
    pass


@traced
def driverGetVersion():
    return 0


@traced
def getDeviceProperties(device):
    return {
        "name": b"CPU",
        "major": 9,
        "minor": 0,
        "totalGlobalMem": 12 << 30,
        "l2CacheSize": 1024,
        "maxThreadsPerMultiProcessor": 2048,
    }


@traced
def malloc(size):
    allocations.append(ctypes.create_string_buffer(size + 255))
    return (ctypes.addressof(allocations[-1]) + 255) & ~255


@traced
def memcpy(dst, src, size, kind):
    ctypes.memmove(dst, src, size)


@traced
def memset(ptr, value, size):
    ctypes.memset(ptr, value, size)


@traced
def eventCreate():
    events.append(None)
    return len(events) - 1


@traced
def eventRecord(event, stream):
    events[event] = time.perf_counter()


@traced
def eventSynchronize(event):
    pass


@traced
def eventElapsedTime(start, end):
    return 1000 * (events[end] - events[start])
