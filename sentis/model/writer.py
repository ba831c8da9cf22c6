"""Writes a Model as ONNX."""

import onnx

from sentis.model.model import Model


class ModelWriter: ...


def to_proto(model: Model) -> onnx.ModelProto:
    proto = onnx.ModelProto()
    proto.CopyFrom(model._proto)
    return proto
