"""The one walk over a field's annotation, from which both its reader and its schema are made."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Generic, Literal, TypeVar, Union, get_args, get_origin

from engine.base.ranges import Range

T = TypeVar("T")


class Translation(ABC, Generic[T]):
    """Says what to make of each form that an annotation can have."""

    def of(self, hint: Any) -> T | None:
        """None for a type that a scene file cannot give, such as a Worker."""
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is None:
            return self.plain(hint) if isinstance(hint, type) else None
        if origin is Literal:
            return self.choice(arguments)
        if not (parts := [part for argument in arguments if (part := self.of(argument))]):
            return None
        if origin is Annotated:
            limits = next((extra for extra in arguments if isinstance(extra, Range)), None)
            return self.within(parts[0], limits) if limits else parts[0]
        if origin in (Union, UnionType):
            return self.any_of(parts, may_be_empty=NoneType in arguments)
        if origin is list or (origin is tuple and arguments[-1] is ...):
            return self.any_number_of(parts[0], origin)
        if len(parts) != len(arguments):
            return None
        return self.mapping(*parts) if origin is dict else self.one_of_each(parts) if origin is tuple else None

    @abstractmethod
    def plain(self, kind: type) -> T | None: ...

    @abstractmethod
    def choice(self, choices: Sequence[object]) -> T: ...

    @abstractmethod
    def within(self, number: T, limits: Range) -> T: ...

    @abstractmethod
    def any_of(self, parts: list[T], *, may_be_empty: bool) -> T: ...

    @abstractmethod
    def any_number_of(self, item: T, container: type) -> T: ...

    @abstractmethod
    def one_of_each(self, parts: list[T]) -> T: ...

    @abstractmethod
    def mapping(self, key: T, value: T) -> T: ...
