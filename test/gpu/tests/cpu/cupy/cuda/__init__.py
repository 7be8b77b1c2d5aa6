import functools
import json
import os


def traced(function):
    """Write each call to the file `CUPY_CALLS`, if that is set."""

    @functools.wraps(function)
    def call(*arguments):
        if path := os.environ.get("CUPY_CALLS"):
            with open(path, "a") as file:
                print(json.dumps([function.__module__, function.__name__, arguments]), file=file)
        return function(*arguments)

    return call
