"""Paths into Hugging Face's hub, `hf://OWNER/NAME[@REVISION]/PATH`. The cache is always asked before the network."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias
from urllib.parse import quote, unquote

from engine.base.errors import suggest
from engine.graphics import seam
from sentis.errors import ModelError

SCHEME = re.compile(r"hf:[/\\]+")
"""A Path keeps only one of the two slashes, and on Windows turns it round."""
ADDRESS = re.compile(r"(?P<name>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>refs/(pr|convert)/[^/]+|[^/]+))?(/(?P<path>.*))?")
DEFAULT_REVISION = "main"
LISTING_SECONDS = 15


def located(path: str | os.PathLike[str] | HubPath) -> Location:
    """What a user's path stands for."""
    if isinstance(path, HubPath):
        return path
    if not (scheme := SCHEME.match(text := os.fspath(path))):
        return Path(path)
    address = text[scheme.end() :].replace("\\", "/")
    if not (parts := ADDRESS.fullmatch(address)) or ".." in re.split("[/@]", unquote(address)):
        raise ModelError(f"hf://{address} is no path on the hub. Write hf://OWNER/NAME/PATH, or NAME@REVISION in it.")
    name, revision = parts["name"], unquote(parts["revision"] or DEFAULT_REVISION)
    inner = PurePosixPath((parts["path"] or "").strip("/"))
    if seam.hub_copy and (copy := seam.hub_copy / _copy_folder(name, revision) / inner).exists():
        return copy
    return HubPath(Repository(name, revision), inner)


def _copy_folder(name: str, revision: str) -> str:
    return f"{name}@{quote(revision, safe='')}"


def on_disk(file: Location) -> Path:
    """Downloads a file of the hub, unless it is in the cache."""
    return file.fetch() if isinstance(file, HubPath) else file


@dataclass(frozen=True)
class HubPath:
    """It has the members of Path that finding a model's files takes."""

    repository: Repository
    path: PurePosixPath

    def __str__(self) -> str:
        return "/".join([str(self.repository), *self.path.parts])

    def __truediv__(self, name: str) -> HubPath:
        return replace(self, path=self.path / name)

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def parent(self) -> HubPath:
        return replace(self, path=self.path.parent)

    def is_file(self) -> bool:
        return self.path in self.repository.files

    def is_dir(self) -> bool:
        return any(self.path in file.parents for file in self.repository.files)

    def glob(self, pattern: str) -> Iterator[HubPath]:
        files = self.repository.files
        return (replace(self, path=file) for file in files if file.parent == self.path and file.match(pattern))

    def in_cache(self) -> Path:
        """Where the file is, or would be."""
        return self.repository.snapshot() / self.path

    def fetch(self) -> Path:
        file = seam.hub_files[f"{self.repository.copy_folder}/{self.path}"] = self._cached_or_downloaded()
        return file

    def _cached_or_downloaded(self) -> Path:
        repository, name = self.repository, str(self.path)
        if (cached := self.in_cache()).is_file():
            return cached
        # The list fails at once with no network, where a download tries again for half a minute.
        if not self.is_file():
            raise self.missing()
        try:
            return Path(repository.client.hf_hub_download(repository.name, name, revision=repository.commit()))
        except Exception as error:  # Each version of the client has the exceptions of another HTTP library.
            raise _explained(self, error) from None

    def missing(self) -> ModelError:
        if self.repository.failure:
            return _explained(self, self.repository.failure)
        like = self.path.suffix or ".onnx"
        choices = [str(file) for file in self.repository.files if file.suffix == like]
        advice = suggest(str(self.path), choices) if choices else f"{self.repository} holds no {like} file."
        return ModelError(f"{self} {'is a folder, not a file' if self.is_dir() else 'does not exist'}. {advice}")


Location: TypeAlias = Path | HubPath


class Repository:
    def __init__(self, name: str, revision: str) -> None:
        self.name, self._revision = name, revision
        self.copy_folder = _copy_folder(name, revision)
        self.failure: Exception | None = None
        """Why `files` has only those in the cache."""
        try:
            import huggingface_hub.constants
        except ImportError:
            raise ModelError(f"{self} needs huggingface_hub. Install it with: pip install huggingface_hub") from None
        self.client: Any = huggingface_hub
        self._cache = Path(huggingface_hub.constants.HF_HUB_CACHE, "--".join(["models", *name.split("/")]))

    def __str__(self) -> str:
        return f"hf://{self.name}" + f"@{self._revision}" * (self._revision != DEFAULT_REVISION)

    def address(self) -> str:
        return f"{self.client.constants.ENDPOINT}/{self.name}"

    def commit(self) -> str:
        """A branch stays where the cache has it, so that a model never meets another version's weights."""
        with suppress(OSError):
            return (self._cache / "refs" / self._revision).read_text("utf-8").strip()
        return self._revision

    def snapshot(self) -> Path:
        return self._cache / "snapshots" / self.commit()

    @cached_property
    def files(self) -> list[PurePosixPath]:
        """The list is kept too, as the cache cannot tell a file that was never fetched from one that does not exist."""
        lists = Path(self.client.constants.HF_ASSETS_CACHE, "sentis", self._cache.name)
        with suppress(OSError, ValueError):
            return list(map(PurePosixPath, json.loads((lists / f"{self.commit()}.json").read_bytes())))
        try:
            info = self.client.HfApi().model_info(self.name, revision=self.commit(), timeout=LISTING_SECONDS)
        except Exception as error:
            self.failure, snapshot = error, self.snapshot()
            return [PurePosixPath(*file.relative_to(snapshot).parts) for file in snapshot.rglob("*") if file.is_file()]
        names = [file.rfilename for file in info.siblings or ()]
        with suppress(OSError):  # The cache may be read-only.
            lists.mkdir(parents=True, exist_ok=True)
            (lists / Path(f"{info.sha}.json").name).write_text(json.dumps(names), "utf-8")
        return list(map(PurePosixPath, names))


def _explained(path: HubPath, error: BaseException) -> ModelError:
    cause = error.__cause__ or error
    responses = (getattr(each, "response", None) for each in (error, cause))
    status = next((response.status_code for response in responses if response is not None), None)
    reason = str(cause).strip().partition("\n")[0].rstrip(".") or type(cause).__name__
    if status in (401, 403, 404):
        return ModelError(
            f"{path} was not found on the hub (HTTP {status}). Check the owner, the name and any revision. "
            "For a private or gated model, log in with `hf auth login`."
        )
    if isinstance(cause, ValueError) or (isinstance(cause, OSError) and cause.filename):
        return ModelError(f"{path} could not be downloaded: {reason}.")
    return ModelError(
        f"{path} is not in the cache, and the hub cannot be reached ({reason}). "
        "Load it once with a network, and it then works offline."
    )
