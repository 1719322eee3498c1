"""Sends a notebook's cells to a new kernel at once, and keeps nothing: the kernel's own floor."""

import json
import sys
import time
from pathlib import Path

from jupyter_client.manager import start_new_kernel

cells = json.loads(Path(sys.argv[1]).read_text())["cells"]
manager, client = start_new_kernel()
began = time.perf_counter()
for cell in cells:
    client.execute("".join(cell["source"]))
for _ in cells:
    client.get_shell_msg()
print(f"the cells alone took {time.perf_counter() - began:.2f} s")
manager.shutdown_kernel(now=True)
