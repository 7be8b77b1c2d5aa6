import ctypes

from cupy.cuda import traced

CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, CU_FUNC_ATTRIBUTE_NUM_REGS = 3, 4
MOST_THREADS = 1024

libraries = []
functions = []


class CUDADriverError(RuntimeError):
    pass


@traced
def moduleLoad(filename):
    try:
        libraries.append(ctypes.CDLL(filename))
    except OSError as error:
        raise CUDADriverError(f"CUDA_ERROR_INVALID_IMAGE: {error}") from error
    return len(libraries) - 1


@traced
def moduleGetFunction(module, funcname):
    functions.append((libraries[module], libraries[module][f"launch.{funcname}"]))
    return len(functions) - 1


@traced
def moduleGetGlobal(module, varname):
    return ctypes.addressof(ctypes.c_char.in_dll(libraries[module], varname))


@traced
def launchKernel(f, gx, gy, gz, bx, by, bz, shared_mem_bytes, stream, kernel_params, extra):
    if bx * by * bz > MOST_THREADS:
        raise CUDADriverError("CUDA_ERROR_INVALID_VALUE: invalid argument")
    library, kernel = functions[f]
    shape = (ctypes.c_uint * 6)(gx, gy, gz, bx, by, bz)
    library.runGrid(kernel, shape, ctypes.c_void_p(kernel_params))


@traced
def funcGetAttribute(attribute, f):
    return 0


@traced
def occupancyMaxActiveBlocksPerMultiprocessor(func, blockSize, dynamicSMemSize):
    return 1
