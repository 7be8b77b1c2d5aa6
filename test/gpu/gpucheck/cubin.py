"""Read from a cubin which kernels it has, and what they take."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from elftools.elf.elffile import ELFFile

from gpucheck.job import Job

ATTRIBUTE = struct.Struct("<BBH")
SIZED_FORMAT = 4
PARAMETER_ATTRIBUTE = 0x17
PARAMETER = struct.Struct("<4xH2xI")
PARAMETER_SIZE_SHIFT = 18


def attributes(info: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position < len(info):
        form, attribute, value = ATTRIBUTE.unpack_from(info, position)
        start = position + ATTRIBUTE.size
        position = start + (value if form == SIZED_FORMAT else 0)
        yield attribute, info[start:position]


def kernels(cubin: Path) -> dict[str, list[int]]:
    """The size of each parameter of each kernel."""
    with cubin.open("rb") as file:
        elf = ELFFile(file)
        sections = {section.name: section for section in elf.iter_sections()}
        found = {}
        for name, section in sections.items():
            kernel = name.removeprefix(".nv.info.")
            # Only a kernel has a bank of constant memory for its parameters.
            if kernel != name and f".nv.constant0.{kernel}" in sections:
                parameters = sorted(
                    PARAMETER.unpack(content)
                    for attribute, content in attributes(section.data())
                    if attribute == PARAMETER_ATTRIBUTE
                )
                found[kernel] = [flags >> PARAMETER_SIZE_SHIFT for _, flags in parameters]
        return found


def misfit(job: Job, parameters: Mapping[str, Sequence[int]]) -> str | None:
    """Why the job cannot launch these kernels, if it cannot. CUDA itself would not notice."""
    for launch in job.launches:
        try:
            name = launch.among(parameters)
        except LookupError as error:
            return str(error)
        given = [argument.size for argument in launch.arguments]
        if given != list(parameters[name]):
            return f"{name} takes parameters of {parameters[name]} bytes, but is given {given}"
    return None
