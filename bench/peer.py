"""The benchmark's jobs on the fastest peers that we know. Each prints its figures as one JSON object.

No time includes start-up, imports or compilation, and only those of csv, read, write and convert include files.
`serve` takes one job a line on standard input, as a JSON list of its arguments.
"""

import argparse
import contextlib
import importlib
import inspect
import json
import sys
import time
from typing import get_args

from peer_timing import Figures

# A module is imported with its first job, so a missing library fails no others.
MODULES = {
    "peer_jax": ["pso", "cmaes", "product", "vlc", "train", "descend"],
    "peer_files": ["csv", "read", "write"],
    "peer_onnx": ["infer", "convert", "respond", "listen"],
    "peer_faiss": ["nearest", "tree", "quantise", "beam", "series"],
    "peer_others": ["detect", "trees", "pycma", "convolve"],
}
JOBS = {job: module for module, jobs in MODULES.items() for job in jobs}


def run(request: list[str]) -> Figures:
    """A job's parameters are its arguments, and those with a default its flags."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    name = parser.parse_args(request[:1]).job
    job = getattr(importlib.import_module(JOBS[name]), name)
    parser = argparse.ArgumentParser(name, description=job.__doc__)
    for p in inspect.signature(job).parameters.values():
        flag, items = "--" + p.name.replace("_", "-"), get_args(p.annotation)
        if p.default is p.empty:
            parser.add_argument(p.name, type=items[0] if items else p.annotation, nargs="+" if items else None)
        elif p.default is False:
            parser.add_argument(flag, action="store_true")
        else:
            parser.add_argument(flag, type=p.annotation, default=p.default)
    arguments = vars(parser.parse_args(request[1:]))
    with contextlib.redirect_stdout(sys.stderr):
        return job(**arguments)


def wait_until_idle() -> None:
    """A library's threads spin for a while after their work, and would slow what is timed next."""
    for _ in range(50):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.002:
            return


def main() -> None:
    for request in map(json.loads, sys.stdin) if sys.argv[1:] == ["serve"] else [sys.argv[1:]]:
        figures = run(request)
        wait_until_idle()
        print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
