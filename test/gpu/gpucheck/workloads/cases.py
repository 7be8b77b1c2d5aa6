"""Launches of the NVPTX cases in `test/cases/miscompiles`, with inputs that show each mistake."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gpucheck.job import Data, Expected, Fetched, Job, Region
from gpucheck.workloads.model import (
    Array,
    Kind,
    Module,
    Random,
    Results,
    Route,
    Size,
    Workload,
    floats,
    launch,
    output,
    single,
    source,
    words,
)

Make = Callable[[Random, Size], Job]


def argument_replaced_by_the_link(random: Random, _: Size) -> Job:
    row = floats(random, 40)
    buffers = {
        "rows": Region(Data.addresses("row")),
        "row": source(row),
        "fallback": source(np.float32(9)),
        "out": output(1),
    }
    run = launch("k", 1, 1, "rows", "fallback", "out", 50)
    return Job(buffers, [run], lambda: {"out": single([row[5] + row[10]])})


def nv_assembly_declares_a_register(random: Random, _: Size) -> Job:
    start, key = (random.integers(1 << 32, size=count, dtype=np.uint32) for count in (32, 160))

    def rounds(x: Array, count: int) -> Array:
        for word in key[:count]:
            x = np.where(x & 1, x ^ word, x)
            x = (x >> 1) * np.uint32(0x9E3779B9) + key[x & 7]
        return x

    return Job(
        {"out": source(start), "key": source(key)},
        [launch("_Z1k*", 1, 32, "out", "key")],
        lambda: {"out": words(rounds(start, 128) ^ rounds(np.arange(32, dtype=np.uint32), 160))},
    )


def nv_assembly_names_a_variable(_random: Random, _: Size) -> Job:
    return Job({"out": output(1)}, [launch("k", 1, 32, "out", 1)], lambda: {"out": words([7])})


def nv_backward_loop_over_a_copy(random: Random, _: Size) -> Job:
    x, poly = floats(random, 32), floats(random, 16)
    return Job(
        {"out": source(x)},
        [launch("_Z6horner*", 1, 32, "out", 15)],
        lambda: {"out": single(np.polyval(poly[::-1].astype(float), x))},
        {"poly": source(poly)},
    )


def nv_byval_inlined_by_the_link(random: Random, _: Size) -> Job:
    weights, x = floats(random, 2, 64)
    run = launch("k", 1, 1, Data.of(weights), "x", "out", 37)
    buffers = {"x": source(x), "out": output(1)}
    return Job(buffers, [run], lambda: {"out": single([weights[37] * x[37]])})


def nv_constant_address_across_a_link(_random: Random, _: Size) -> Job:
    launches = [launch("setup", 1, 1, "job"), launch("use", 1, 1, "job", "out", 2)]
    return Job({"job": output(2), "out": output(1)}, launches, lambda: {"out": single([6])})


def nv_constant_address_to_child_kernel(random: Random, _: Size) -> Job:
    table = random.integers(1000, size=16, dtype=np.int32)
    given = Fetched("parameters"), Fetched("parameters", 8), Fetched("parameters", 16, 4)
    return Job(
        {"out": output(1)},
        [launch("parent", 1, 1, "out"), launch("child", 1, 1, *given)],
        lambda: {"out": words([table.sum()])},
        {"table": source(table), "parameters": output(6)},
    )


def nv_constant_parameter_made_generic(random: Random, _: Size) -> Job:
    """CUDA cannot pass a constant pointer, so only the arm that ignores it is taken."""
    values = floats(random, 4)
    run = launch("k", 1, 1, "unused", "out", 3, np.bool_(False))
    buffers = {"unused": output(64), "out": source(values)}
    return Job(buffers, [run], lambda: {"out": Expected(values[[3, 1, 2, 3]])})


def nv_copy_across_scoped_atomic(random: Random, _: Size) -> Job:
    slots = floats(random, 16, 32)
    return Job(
        {"out": output(16), "slots": source(slots), "returned": source(np.zeros(16, np.int32))},
        [launch("lent_slot", 16, 64, "out", "slots", "returned", 5)],
        lambda: {"out": Expected(slots[:, 5])},
    )


def nv_copy_after_grid_wait(random: Random, _: Size) -> Job:
    """CuPy cannot start a grid before the last has ended, so the wait has nothing to wait for."""
    rows, gain = floats(random, 256, 16), floats(random, 256)
    return Job(
        {"out": output(512), "in": source(rows), "gain": source(gain)},
        [launch("k", 1, 256, "out", "in", "gain", 7)],
        lambda: {"out": single([rows[:, 7] * gain, gain * gain])},
    )


def nv_copy_lost_by_a_later_opt(_random: Random, _: Size) -> Job:
    return Job(
        {"table": Region(Data.addresses("out")), "out": output(65)},
        [launch("k", 1, 128, "table", np.int64(1), shared_bytes=512)],
        lambda: {"out": words([*range(64, 128), 1])},
    )


def nv_guarded_atomic_in_private_helper(random: Random, _: Size) -> Job:
    table = random.integers(1000, size=64, dtype=np.int32)
    run = launch("_Z1k*", 1, 64, "out", np.bool_(False))
    return Job({"out": output(64)}, [run], lambda: {"out": words(table)}, {"table": source(table)})


def nv_heap_block_moved_to_the_stack(_random: Random, _: Size) -> Job:
    run = launch("k", 1, 1, "out", 2, np.bool_(True))
    return Job({"out": output(1)}, [run], lambda: {"out": words([0x01010101])})


def nv_switch_over_shared_arrays(random: Random, _: Size) -> Job:
    arrays = floats(random, 4, 64)
    return Job(
        {"out": source(arrays)},
        [launch("k", 1, 64, "out", 2, 9)],
        lambda: {"out": Expected(np.vstack([np.full_like(arrays[0], arrays[2, 9]), arrays[1:]]))},
    )


def nv_table_loses_its_write(random: Random, _: Size) -> Job:
    x = floats(random, 5)
    run = launch("k", 1, 1, "x", 5 << 3 | 2)
    return Job({"x": source(x)}, [run], lambda: {"x": single([*x[:4], 6 * x[2]])})


def nv_table_published_for_another_module(_random: Random, _: Size) -> Job:
    return Job(
        {"job": output(2), "out": output(4)},
        [launch("publish", 1, 1, "job"), launch("read_weights", 1, 4, "job", "out")],
        lambda: {"out": single([0.1, 0.2, 0.3, 0.4], 0)},
    )


def nv_table_through_function_pointer(_random: Random, _: Size) -> Job:
    return Job(
        {"nearest": output(1), "linear": output(1)},
        [launch("k", 1, 1, "nearest", 3, 1), launch("k", 1, 1, "linear", 3, 0)],
        lambda: {"nearest": single([4], 0), "linear": single([9], 0)},
    )


def pointer_rebased_by_a_difference(random: Random, _: Size) -> Job:
    model = floats(random, 64)
    model[:2].view(np.uint64)[0] = 8
    buffers = {"model": Region(Data.of(model).pointing("model", 0)), "out": output(62)}
    run = launch("_Z1k*", 1, 62, "model", "out")
    return Job(buffers, [run], lambda: {"out": Expected(model[2:])})


def restrict_kernel_launched_in_place(random: Random, _: Size) -> Job:
    rows, order = floats(random, 64, 32), random.permutation(32).astype(np.int32)

    def reference() -> Results:
        return {"rows": Expected(rows[:, order])}

    run = launch("_Z7permute*", 1, 64, "rows", "rows", "order")
    return Job({"rows": source(rows), "order": source(order)}, [run], reference)


def file(make: Make, suffix: str = "cu") -> str:
    return f"cases/miscompiles/{make.__name__}.{suffix}"


def case(make: Make, *modules: Module, stock_may_fail: bool = False) -> Workload:
    """With no module, the case's own file runs as it is."""
    return Workload(
        make.__name__, Kind.CASE, modules or (Module(file(make)),), make, stock_may_fail
    )


def linked(make: Make) -> list[Workload]:
    without = case(make, Module(file(make), Route.LINK_WITHOUT_PLUGIN))
    return [
        case(make, Module(file(make), Route.LINK_WITH_PLUGIN)),
        replace(without, name=f"{without.name}.stock_link"),
    ]


LATER_OPT = "default<O3>,internalize<preserve-gv=k>,cgscc(inline),function(instcombine,memcpyopt)"

WORKLOADS = [
    case(nv_table_through_function_pointer),
    case(nv_table_loses_its_write),
    case(nv_backward_loop_over_a_copy),
    case(pointer_rebased_by_a_difference),
    case(restrict_kernel_launched_in_place),
    case(nv_assembly_declares_a_register),
    case(nv_assembly_names_a_variable),
    case(nv_guarded_atomic_in_private_helper),
    case(nv_switch_over_shared_arrays),
    *linked(argument_replaced_by_the_link),
    *linked(nv_byval_inlined_by_the_link),
    *linked(nv_constant_address_across_a_link),
    case(nv_constant_address_to_child_kernel, Module("gpu/kernels/cases/child_kernel.cu")),
    case(nv_copy_across_scoped_atomic, Module("gpu/kernels/cases/lent_slot.cu")),
    case(nv_copy_after_grid_wait, Module(file(nv_copy_after_grid_wait), oldest=90)),
    case(
        nv_copy_lost_by_a_later_opt,
        Module("gpu/kernels/cases/later_opt.ll", Route.PASSES, LATER_OPT),
    ),
    case(
        nv_constant_parameter_made_generic,
        Module(file(nv_constant_parameter_made_generic, "ll"), Route.IR),
        stock_may_fail=True,
    ),
    case(
        nv_heap_block_moved_to_the_stack,
        Module(file(nv_heap_block_moved_to_the_stack, "ll"), Route.PASSES, "lto<O3>"),
    ),
    case(
        nv_table_published_for_another_module,
        Module(file(nv_table_published_for_another_module)),
        Module("gpu/kernels/cases/read_weights.cu"),
    ),
]
