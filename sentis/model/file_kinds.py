"""Tells what a file that is no ONNX model is instead, from its content."""

import re
import struct
from contextlib import suppress

UNITY = "is in Unity's own .sentis format. Load the ONNX file that it was made from."
DAMAGED = "is not a whole ONNX model: it is cut short or damaged. Export or download it again."
_PYTORCH = "is a PyTorch file, not an ONNX model. Export it with torch.onnx.export."
_HEAD_BYTES = 4096
_TEXT_START = rb"(\xef\xbb\xbf)?\s*"
_STAND_INS = {
    _TEXT_START + rb"version \S+git-lfs": "is a Git LFS pointer, not the file itself. Run `git lfs pull` to fetch it.",
    _TEXT_START + rb"<(!doctype |!--[ -~\s]{8}|\?xml |(html|head|body)[ >])": (
        "is a web page, not the file that it shows. Download it again by the page's raw or download link."
    ),
}
_OTHER_FORMATS = {
    rb"\Z": "is empty, so not a whole ONNX model. Export or download it again.",
    rb"PK\x03\x04.*(data\.pkl|archive_format)": _PYTORCH,
    rb"\x80[\x02-\x05].{0,9}\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19": _PYTORCH,
    rb"\x80[\x02-\x05]": "is a Python pickle, which is never opened here. Export the model in it to ONNX.",
    rb"PK\x03\x04|\x1f\x8b\x08": "is an archive. Unpack it, and load the ONNX file in it.",
    rb".{4}\0{4}\{\s*\"": "is a safetensors file, which holds weights but no graph. Export the whole model to ONNX.",
    rb".{4}TFL3": "is a TensorFlow Lite model. Convert it to ONNX, as with tf2onnx.",
    rb".{4}ORTM": "is in ONNX Runtime's own format. Load the ONNX file that it was made from.",
    rb"\x89HDF": "is an HDF5 file, as Keras saves. Export the model to ONNX.",
    rb"GGUF": "is a GGUF file, which holds weights but no graph. Export the whole model to ONNX.",
}


def what_it_is(content: bytes) -> str:
    """The rest of a sentence that begins with the file's name, and the fix."""
    if verdict := _first_match(_STAND_INS | _OTHER_FORMATS, content):
        return verdict
    if _is_flatbuffer(content, 4) or _is_flatbuffer(content, 0):
        return "is a FlatBuffers file, like Unity's .sentis. Load the ONNX file that it was made from."
    return DAMAGED


def stand_in_for_a_download(content: bytes) -> str:
    """As `what_it_is`, for a file of raw numbers. It is empty unless text came in the place of those."""
    return _first_match(_STAND_INS, content)


def _first_match(verdicts: dict[bytes, str], content: bytes) -> str:
    head = content[:_HEAD_BYTES]
    return next((verdicts[pattern] for pattern in verdicts if re.match(pattern, head, re.DOTALL | re.IGNORECASE)), "")


def _is_flatbuffer(content: bytes, start: int) -> bool:
    """Whether the word at `start`, which may follow a length, leads to a table with a sound list of fields."""
    with suppress(struct.error):
        table = start + struct.unpack_from("<I", content, start)[0]
        fields = table - struct.unpack_from("<i", content, table)[0]
        if table % 4 == 0 and start < fields < table < _HEAD_BYTES:
            fields_bytes, table_bytes = struct.unpack_from("<HH", content, fields)
            return bool(fields_bytes >= 4 and table_bytes >= 4 and fields + fields_bytes == table)
    return False
