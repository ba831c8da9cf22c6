"""The files that a built game must hold for a model."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

from engine.base.reads import note_read
from sentis.errors import ModelError
from sentis.model.hub import HubPath, Location, located, on_disk
from sentis.model.onnx_file import read_proto
from sentis.text.export import EXTRAS, Export

TERMS = ("LICEN[CS]E*", "NOTICE*", "README.md")
"""A repository's card names its licence."""


def read_model_files(path: Path) -> bool:
    """False if it is neither a model, nor an exporter's folder, nor on the hub."""
    place = located(path)
    is_model = place.name.lower().endswith(".onnx")
    export = None
    if is_model or place.is_dir():
        try:
            export = Export(path)
        except ModelError:
            if isinstance(place, HubPath) and not is_model:
                raise
    if export:
        for file in (export.tokenizer, *filter(None, map(export.find, EXTRAS))):
            note_read(on_disk(file))
    if export or is_model:
        read_proto(export.model if export else place, {})
    elif isinstance(place, HubPath):
        place.fetch()
    else:
        return False
    _read_terms(place)
    return True


def _read_terms(place: Location) -> None:
    if isinstance(place, HubPath):
        root = HubPath(place.repository, PurePosixPath())
        for file in (file for pattern in TERMS for file in root.glob(pattern)):
            with suppress(ModelError):  # A build from the cache works with no network.
                file.fetch()
