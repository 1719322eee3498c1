"""Answers each line, a JSON list of cells, with what each printed, drew or raised.

Every list runs in a process and a folder of its own, so seeds, patches and imports do not last.
"""

import ast
import contextlib
import hashlib
import io
import json
import os
import sys
import tempfile
import types

import matplotlib.pyplot as plt

# Imported once, and not by every run.
import seaborn  # noqa: F401
import sklearn.ensemble  # noqa: F401


def run_cell(source: str, namespace: dict[str, object]) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            *first, last = ast.parse(source).body
            exec(compile(ast.Module(first, []), "cell", "exec"), namespace)
            if isinstance(last, ast.Expr):
                print(repr(eval(compile(ast.Expression(last.value), "cell", "eval"), namespace)))
            else:
                exec(compile(ast.Module([last], []), "cell", "exec"), namespace)
        except Exception as error:
            print("raised", repr(error))
        for number in plt.get_fignums():
            image = io.BytesIO()
            plt.figure(number).savefig(image, format="raw", dpi=20)
            print("drew", hashlib.sha256(image.getvalue()).hexdigest())
        plt.close("all")
    return printed.getvalue()


def main() -> None:
    plt.switch_backend("agg")
    for line in sys.stdin:
        with tempfile.TemporaryDirectory() as folder:
            if os.fork() == 0:
                os.chdir(folder)
                sys.path.insert(0, folder)
                notebook = sys.modules["__main__"] = types.ModuleType("__main__")
                outputs = [run_cell(source, vars(notebook)) for source in json.loads(line)]
                print(json.dumps(outputs), flush=True)
                os._exit(0)
            os.wait()


main()
