"""Compare a result with what it should be."""

import numpy as np

from gpucheck.job import Bytes, Expected


def difference(expected: Expected, content: Bytes) -> str | None:
    """How `content` is wrong, if it is."""
    wanted = expected.values.ravel()
    found = content.view(wanted.dtype)
    if expected.at is not None:
        found = found[expected.at]
    if found.size != wanted.size:
        return f"it has {found.size} elements, and the reference has {wanted.size}"
    if expected.tolerance:
        exact = wanted.astype(float)
        allowed = expected.tolerance * (abs(exact) + np.sqrt(np.mean(exact * exact)))
        with np.errstate(invalid="ignore", over="ignore"):
            right = abs(found - exact) <= allowed  # Never true of a NaN.
    else:
        bits = f"u{wanted.itemsize}"
        right = found.view(bits) == wanted.view(bits)
    if right.all():
        return None
    first = int(right.argmin())
    where = first if expected.at is None else expected.at[first]
    wrong = f"{right.size - np.count_nonzero(right)} of {right.size} elements differ"
    return f"{wrong}; element {where} is {found[first]}, not {wanted[first]}"


def differing(first: Bytes, copies: Bytes) -> list[int]:
    """Which of `copies`, laid end to end, do not have the bits of `first`."""
    word = next(f"u{width}" for width in (8, 4, 1) if first.size % width == 0)
    same = copies.view(word).reshape(copies.size // first.size, -1) == first.view(word)
    return [int(index) for index in np.flatnonzero(~same.all(axis=1))]
