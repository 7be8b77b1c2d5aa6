"""Judge the calls that the stand-in received by the signatures of the installed CuPy."""

import ast
import re

import cupy

from gpucheck.assemble import PACKAGE


def names_used():
    """Every `runtime.NAME` and `driver.NAME` in the one file that imports CuPy."""
    users = [
        file
        for file in PACKAGE.rglob("*.py")
        if re.search(r"import cupy|from cupy", file.read_text())
    ]
    assert users == [PACKAGE / "device.py"]
    return {
        (f"cupy.cuda.{node.value.id}", node.attr)
        for node in ast.walk(ast.parse(users[0].read_text()))
        if isinstance(node, ast.Attribute)
        and getattr(node.value, "id", "") in ("runtime", "driver")
    }


def fits(function, arguments):
    """Cython puts a function's signature, with its C types, on the first line of its docstring."""
    parameters = re.match(r"\w+\((.*?)\)", function.__doc__)[1]
    kinds = [each.rpartition(" ")[0] for each in parameters.split(", ") if each]
    python = {"str": str, "int": int, "unsigned int": int, "size_t": int, "intptr_t": int}
    return [python[kind] for kind in kinds] == [type(argument) for argument in arguments]


def misuses(calls):
    def real(module, name):
        return getattr(getattr(cupy.cuda, module.removeprefix("cupy.cuda.")), name, None)

    found = [f"{call} does not fit" for call in calls if not fits(real(*call[:2]), call[2])]
    called = {(module, name) for module, name, _ in calls}
    for used in names_used():
        if real(*used) is None:
            found.append(f"{used} does not exist")
        elif callable(real(*used)) and not isinstance(real(*used), type) and used not in called:
            found.append(f"{used} was never called, so it is not checked")
    return found
