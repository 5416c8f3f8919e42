"""What a file is, going by its name alone, and which folders hold nothing that anyone made."""

import re
from pathlib import PurePosixPath

from kaijutsu.types.artefacts import Kind

_ENDINGS: dict[Kind, str] = {
    "report": "md markdown html htm pdf txt rst ipynb docx odt pptx",
    "chart": "png jpg jpeg gif webp avif svg",
    "table": "csv tsv jsonl ndjson parquet feather arrow xlsx xls ods sqlite duckdb",
    "model": "pkl pickle joblib pt pth ckpt safetensors onnx gguf h5 hdf5 keras pb tflite mlmodel npz ubj skops rds",
    "video": "mp4 m4v mov webm mkv ogv",
    "audio": "wav mp3 m4a aac flac ogg oga opus",
    "code": "py pyi r jl sql sh bash zsh js mjs cjs jsx ts tsx css c h cc cpp hpp cu rs go java kt scala swift "
    "rb php lua cs hs ml ex exs toml yaml yml",
}
_KINDS = {f".{ending}": kind for kind, endings in _ENDINGS.items() for ending in endings.split()}
_CODE_NAMES = re.compile(r"makefile|dockerfile|justfile|cmakelists\.txt|requirements.*\.txt")
# These endings say nothing, as in model.json or pytorch_model.bin.
_MODEL_NAMES = re.compile(r"(.*[._-])?(model|weights)([._-].*)?\.(json|bin|npy)")
_PACKED = re.compile(r"\.(gz|bz2|xz|zst)$")

_CACHES = re.compile(
    r"\.git|\.kj|node_modules|\.?venv|site-packages|__pycache__|\.(.*[_-])?cache|\.tox|\.nox|\.gradle|\.next|\.turbo"
    r"|\.hypothesis|\.ipynb_checkpoints|\.terraform|\.pixi|.*\.egg-info"
)
# A folder that holds one of these says so itself.
CACHE_MARKS = frozenset({"CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"})
_LITTER = re.compile(r".*\.(pyc|o|swp)|\.DS_Store|\.coverage|\.kj-[0-9a-f]{16}")


def kind_of(path: str) -> Kind:
    name = _PACKED.sub("", PurePosixPath(path).name.lower())
    if _CODE_NAMES.fullmatch(name):
        return "code"
    return "model" if _MODEL_NAMES.fullmatch(name) else _KINDS.get(PurePosixPath(name).suffix, "other")


def is_left_out(name: str) -> bool:
    """Whether a file or folder of this name is a tool's own by-product."""
    return bool(_CACHES.fullmatch(name) or _LITTER.fullmatch(name))
