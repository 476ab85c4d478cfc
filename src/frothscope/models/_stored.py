"""Base of everything that a model file holds, and the file itself.

The file is a zip of `model.json`, NumPy arrays and ONNX graphs. Nothing in it is code: the JSON is
checked against the classes here, arrays are read without pickle, and graphs must be self-contained.
"""

import io
import json
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
)

from frothscope.core import InputError, PathLike, atomic_path

MODEL_FORMAT = 2
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_JSON_BYTES = 50_000_000
_FORMAT_NAME = "frothscope-model"
_INDEX = "model.json"


class Stored(BaseModel):
    """An immutable part of a model."""

    model_config = ConfigDict(frozen=True, extra="forbid")


_S = TypeVar("_S", bound=Stored)
#: Takes a model's JSON, and a reader of the file's other members, to the next format.
Migration = Callable[[dict[str, Any], Callable[[str], bytes]], dict[str, Any]]


def _put(members: dict[str, bytes], content: bytes, suffix: str) -> str:
    name = f"{len(members)}{suffix}"
    members[name] = content
    return name


def _put_array(array: np.ndarray, info: SerializationInfo) -> str:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return _put(info.context or {}, buffer.getvalue(), ".npy")


def _get_array(value: Any, info: ValidationInfo) -> np.ndarray:
    if info.context is None:
        return np.asarray(value)
    array = np.lib.format.read_array(io.BytesIO(info.context.read(value)), allow_pickle=False)
    if array.dtype.kind not in "fi":
        raise ValueError("an array holds something other than numbers")
    return array


def _put_graph(graph: bytes, info: SerializationInfo) -> str:
    return _put(info.context or {}, graph, ".onnx")


def _get_graph(value: Any, info: ValidationInfo) -> bytes:
    return value if info.context is None else _self_contained(info.context.read(value))


def _self_contained(graph: bytes) -> bytes:
    """Refuse a graph that could read another file or loop for ever."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(graph)
    except DecodeError:
        raise ValueError("a network is unreadable") from None
    attributes = [attribute for node in model.graph.node for attribute in node.attribute]
    tensors = [*model.graph.initializer, *(t for a in attributes for t in (a.t, *a.tensors))]
    if (
        model.functions
        or model.graph.sparse_initializer
        or any(node.domain not in ("", "ai.onnx") for node in model.graph.node)
        or any(a.HasField("g") or a.graphs or a.HasField("sparse_tensor") for a in attributes)
        or any(t.external_data or t.data_location != onnx.TensorProto.DEFAULT for t in tensors)
    ):
        raise ValueError("a network is not self-contained")
    return graph


Array = Annotated[np.ndarray, PlainValidator(_get_array), PlainSerializer(_put_array)]
Graph = Annotated[bytes, PlainValidator(_get_graph), PlainSerializer(_put_graph)]


def write_file(content: Stored, path: PathLike) -> None:
    """Write a model file, atomically. Equal models give equal bytes."""
    members = {_INDEX: b""}
    index = {
        "format": _FORMAT_NAME,
        "version": MODEL_FORMAT,
        "model": content.model_dump(context=members),
    }
    members[_INDEX] = json.dumps(index, ensure_ascii=False, allow_nan=False).encode()
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED, compresslevel=1)


def _refuse_constant(name: str) -> float:
    raise ValueError(f"{name} is never written")


def read_file(kind: type[_S], path: PathLike, migrations: Sequence[Migration]) -> _S:
    """Read and check a model file. `migrations` start from format 1."""
    name = Path(path).name
    try:
        with zipfile.ZipFile(path) as archive:
            if (
                sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES
                or archive.getinfo(_INDEX).file_size > MAX_JSON_BYTES
            ):
                raise InputError(
                    f"{name} unpacks to more than a model may hold (1 GB, 50 MB of it text)."
                )
            index = json.loads(archive.read(_INDEX), parse_constant=_refuse_constant)
            if index["format"] != _FORMAT_NAME:
                raise ValueError("another format")
            if index["version"] > MODEL_FORMAT:
                raise InputError(f"{name} comes from a newer frothscope. Upgrade to open it.")
            content = index["model"]
            for migrate in migrations[index["version"] - 1 :]:
                content = migrate(content, archive.read)
            return kind.model_validate(content, context=archive)
    except InputError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except Exception as error:  # zip, its codecs and NumPy's header parser share no other base
        raise InputError(f"{name} is not a frothscope model, or is damaged.") from error
