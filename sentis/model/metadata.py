"""What an ONNX file says about itself, and the callback that receives it."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import onnx

from sentis.errors import ModelError

if TYPE_CHECKING:
    from sentis.model.model import Model

OLDEST_IR_VERSION = 4
"""Before it, every constant must also be listed as an input."""


@dataclass(slots=True)
class ONNXModelMetadata:
    """The descriptive fields of an ONNX file. Models and model assets have theirs as `metadata`."""

    DocString: str = ""
    Domain: str = ""
    IRVersion: int = OLDEST_IR_VERSION
    MetadataProps: dict[str, str] = field(default_factory=dict)
    ProducerName: str = ""
    ProducerVersion: str = ""
    ModelVersion: int = 0


@dataclass(frozen=True)
class AssetImportContext:
    """The import that a metadata receiver is told about."""

    assetPath: str | None
    """None for bytes or a stream."""
    mainObject: Model


class IONNXMetadataImportCallbackReceiver(ABC):
    """Receives the metadata of ONNX files as they are read.

    As in Unity, defining a subclass is enough: each import makes one, with no arguments, and calls it. A subclass
    that needs arguments is called only when you pass an instance as ModelLoader.Load's `metadataReceiver`.
    """

    @abstractmethod
    def OnMetadataImported(self, ctx: AssetImportContext, metadata: ONNXModelMetadata) -> None: ...


def found_receivers(passed: object) -> list[IONNXMetadataImportCallbackReceiver]:
    """One of each subclass that takes no arguments, except the class of the receiver that was passed."""
    kinds = IONNXMetadataImportCallbackReceiver.__subclasses__()
    for kind in kinds:
        kinds += kind.__subclasses__()
    # A class that is defined again, as in a notebook, replaces its older self.
    latest = {(kind.__module__, kind.__qualname__): kind for kind in kinds}
    return [kind() for kind in latest.values() if kind is not type(passed) and _needs_nothing(kind)]


def _needs_nothing(kind: type) -> bool:
    try:
        inspect.signature(kind).bind()
    except TypeError:
        return False
    return not inspect.isabstract(kind)


def metadata_of(proto: onnx.ModelProto) -> ONNXModelMetadata:
    return ONNXModelMetadata(
        DocString=proto.doc_string,
        Domain=proto.domain,
        IRVersion=proto.ir_version,
        MetadataProps={entry.key: entry.value for entry in proto.metadata_props},
        ProducerName=proto.producer_name,
        ProducerVersion=proto.producer_version,
        ModelVersion=proto.model_version,
    )


def store_metadata(metadata: ONNXModelMetadata, proto: onnx.ModelProto) -> None:
    if metadata.IRVersion not in (proto.ir_version, *range(OLDEST_IR_VERSION, onnx.IR_VERSION + 1)):
        raise ModelError(f"IRVersion is {metadata.IRVersion!r}. Give {OLDEST_IR_VERSION} to {onnx.IR_VERSION}.")
    try:
        proto.ir_version = max(metadata.IRVersion, OLDEST_IR_VERSION)
        proto.doc_string, proto.domain = metadata.DocString, metadata.Domain
        proto.producer_name, proto.producer_version = metadata.ProducerName, metadata.ProducerVersion
        proto.model_version = metadata.ModelVersion
        onnx.helper.set_model_props(proto, metadata.MetadataProps)
    except (TypeError, ValueError):
        raise ModelError(f"{metadata} cannot be saved. ModelVersion is a whole number, and the rest is text.") from None
