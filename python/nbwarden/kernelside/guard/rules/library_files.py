"""The files that libraries keep for themselves. The guard and the relay both read these lists."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping

_MATPLOTLIB = "$MPLCONFIGDIR ~/.matplotlib $XDG_CONFIG_HOME/matplotlib ~/.config/matplotlib"
#: Caches that are not named after their library, by the module or package that fills them.
CACHES = {
    "matplotlib": _MATPLOTLIB,
    "matplotlib.font_manager": _MATPLOTLIB,
    "matplotlib.texmanager": _MATPLOTLIB,
    "seaborn.utils": "$SEABORN_DATA ~/seaborn-data",
    "sklearn.datasets._base": "$SCIKIT_LEARN_DATA ~/scikit_learn_data",
    "keras.src.backend.config": "$KERAS_HOME ~/.keras",
    "cupy.*": "~/.cupy",
    "huggingface_hub.*": "$HF_HOME",
    "torch.hub": "$TORCH_HOME",
    "triton.*": "$TRITON_CACHE_DIR ~/.triton",
}
#: Those that the guard never has to look up: compiled code fills them, or a module that it trusts.
OTHER_CACHES = """
    $CUDA_CACHE_PATH ~/.nv ~/.duckdb/extensions ~/.fontconfig /var/cache/fontconfig /dev/shm
    $IPYTHONDIR ~/.ipython $JOBLIB_TEMP_FOLDER $NUMBA_CACHE_DIR $POLARS_TEMP_DIR
    $PYTHONPYCACHEPREFIX $TORCHINDUCTOR_CACHE_DIR
"""
#: A library's folder in one of these is named after it.
CACHE_HOMES = "$XDG_CACHE_HOME ~/.cache ~/Library/Caches $LOCALAPPDATA"
#: What stays in the temporary folder from one run to the next.
LASTING_TEMPORARY = re.compile(r"(torchinductor_|hsperfdata_|polars|__KMP_|tfhub_modules)")
_SIDECARS = [
    (re.compile(r"(-journal|-wal|-shm|\.wal|\.aux\.xml|\.ovr|\.msk|\.lock)$"), ""),
    (re.compile(r"\.(shx|dbf|prj|cpg|qix|sbn|sbx)$"), ".shp"),
    (re.compile(r"_temp\.fgb$"), ".fgb"),
    (re.compile(r"\.(xsd|gfs)$"), ".gml"),
    (re.compile(r"\.csvt$"), ".csv"),
]


def folders(lists: Iterable[str], environment: Mapping[str, str]) -> Iterator[str]:
    """Without those whose variable is not set."""
    for folder in " ".join(lists).split():
        if folder.startswith("$"):
            variable, separator, rest = folder[1:].partition("/")
            if not environment.get(variable):
                continue
            folder = environment[variable] + separator + rest
        yield os.path.realpath(os.path.expanduser(folder))


def main_files(path: str) -> Iterator[str]:
    """The files that this one may be a part of, as a journal is of its database."""
    for sidecar, replacement in _SIDECARS:
        if sidecar.search(path):
            yield sidecar.sub(replacement, path)


def without_extensions(path: str) -> Iterator[str]:
    """What the name was before extensions were added to it, as `np.save` adds `.npy`."""
    while (parts := os.path.splitext(path))[1]:
        yield (path := parts[0])
