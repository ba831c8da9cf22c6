"""Position, rotation and scale, in a hierarchy."""

from collections.abc import Iterator
from functools import reduce
from operator import mul
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.base.idioms import NamedEnum
from engine.base.spelling import composed
from engine.maths.quaternion import Quaternion
from engine.maths.vector import Triple, Vector3, as_vector, vector_from
from engine.objects.component import Component
from engine.objects.destruction import DestroyedError
from engine.objects.hierarchy import attach, detach, index_of, move_to_index, siblings_of
from engine.objects.roster import Rank
from engine.objects.unity_object import Object


class Space(NamedEnum):
    World = 0
    Self = 1


class Transform(Component):
    """Iterating over it gives its children."""

    # With slots, setting a misspelt or unsupported property is an error.
    __slots__ = (
        "__weakref__",
        "_lifecycle",
        "_position",
        "_rotation",
        "_scale",
        "cached_matrix",
        "child_list",
        "order_rank",
        "parent_link",
    )

    def __init__(self) -> None:
        self._position, self._rotation, self._scale = Vector3.zero, Quaternion.identity, Vector3.one
        self.parent_link: Transform | None = None
        self.child_list: list[Transform] = []
        self.order_rank: Rank = ()
        self.cached_matrix: NDArray[np.float64] | None = None

    @property
    def localPosition(self) -> Vector3:
        return self._position

    @localPosition.setter
    def localPosition(self, position: Triple) -> None:
        self._position = as_vector(position)
        self._moved()

    @property
    def localRotation(self) -> Quaternion:
        return self._rotation

    @localRotation.setter
    def localRotation(self, rotation: Quaternion) -> None:
        self._rotation = _as_rotation(rotation)
        self._moved()

    @property
    def localEulerAngles(self) -> Vector3:
        return self._rotation.eulerAngles

    @localEulerAngles.setter
    def localEulerAngles(self, angles: Triple) -> None:
        self.localRotation = Quaternion.Euler(angles)

    @property
    def localScale(self) -> Vector3:
        return self._scale

    @localScale.setter
    def localScale(self, scale: Triple) -> None:
        self._scale = as_vector(scale)
        self._moved()

    @property
    def position(self) -> Vector3:
        return self.parent_link.TransformPoint(self._position) if self.parent_link is not None else self._position

    @position.setter
    def position(self, position: Triple) -> None:
        self.localPosition = (
            self.parent_link.InverseTransformPoint(position) if self.parent_link is not None else position
        )

    @property
    def rotation(self) -> Quaternion:
        if self.parent_link is None:
            return self._rotation
        return reduce(mul, [each.localRotation for each in reversed(self._lineage())])

    @rotation.setter
    def rotation(self, rotation: Quaternion) -> None:
        above = self.parent_link.rotation if self.parent_link is not None else Quaternion.identity
        self.localRotation = Quaternion.Inverse(above) * _as_rotation(rotation)

    @property
    def eulerAngles(self) -> Vector3:
        return self.rotation.eulerAngles

    @eulerAngles.setter
    def eulerAngles(self, angles: Triple) -> None:
        self.rotation = Quaternion.Euler(angles)

    @property
    def lossyScale(self) -> Vector3:
        """The scale in the world, less any skew that a stretched parent gives a turned child."""
        return Vector3.Scale(self._scale, self._inherited_scale())

    @property
    def right(self) -> Vector3:
        return self.rotation * Vector3.right

    @right.setter
    def right(self, direction: Triple) -> None:
        self.rotation = Quaternion.FromToRotation(Vector3.right, direction)

    @property
    def up(self) -> Vector3:
        return self.rotation * Vector3.up

    @up.setter
    def up(self, direction: Triple) -> None:
        self.rotation = Quaternion.FromToRotation(Vector3.up, direction)

    @property
    def forward(self) -> Vector3:
        return self.rotation * Vector3.forward

    @forward.setter
    def forward(self, direction: Triple) -> None:
        self.rotation = Quaternion.LookRotation(direction)

    def SetPositionAndRotation(self, position: Triple, rotation: Quaternion) -> None:
        self.position, self.rotation = position, rotation

    def SetLocalPositionAndRotation(self, localPosition: Triple, localRotation: Quaternion) -> None:
        self.localPosition, self.localRotation = localPosition, localRotation

    def Translate(self, *translation: float | Triple | Space, relativeTo: Space = Space.Self) -> None:
        """Moves by x, y and z, or by a vector. A Space may follow."""
        way, space = _vector_and_space(translation, relativeTo)
        self.position += self.rotation * way if space is Space.Self else way

    def Rotate(self, *angles: Any, relativeTo: Space = Space.Self) -> None:
        """Turns by x, y and z, by a vector of them, or by an axis and an angle. A Space may follow."""
        match angles:
            case (axis, angle, *rest) if np.ndim(axis) and not isinstance(angle, Space):
                direction, space = _vector_and_space((axis, *rest), relativeTo)
                turn = Quaternion.AngleAxis(angle, direction)
            case _:
                eulers, space = _vector_and_space(angles, relativeTo)
                turn = Quaternion.Euler(eulers)
        if space is Space.Self:
            self.localRotation *= turn
        else:
            self.rotation = turn * self.rotation

    def RotateAround(self, point: Triple, axis: Triple, angle: float) -> None:
        centre, turn = as_vector(point), Quaternion.AngleAxis(angle, axis)
        self.position = centre + turn * (self.position - centre)
        self.rotation = turn * self.rotation

    def LookAt(self, target: "Transform | Triple", worldUp: Triple = Vector3.up) -> None:
        way = (target.position if isinstance(target, Transform) else as_vector(target)) - self.position
        if way != Vector3.zero:
            self.rotation = Quaternion.LookRotation(way, worldUp)

    def TransformPoint(self, point: Triple) -> Vector3:
        return as_vector((self.world_matrix() @ (*as_vector(point), 1))[:3])

    def InverseTransformPoint(self, point: Triple) -> Vector3:
        local = as_vector(point)
        for each in reversed(self._lineage()):
            local = _unscaled(Quaternion.Inverse(each.localRotation) * (local - each.localPosition), each.localScale)
        return local

    def TransformVector(self, vector: Triple) -> Vector3:
        """Unlike TransformDirection, it scales too."""
        return self.TransformPoint(vector) - self.position

    def InverseTransformVector(self, vector: Triple) -> Vector3:
        return self.InverseTransformPoint(self.position + as_vector(vector))

    def TransformDirection(self, direction: Triple) -> Vector3:
        return self.rotation * as_vector(direction)

    def InverseTransformDirection(self, direction: Triple) -> Vector3:
        return Quaternion.Inverse(self.rotation) * as_vector(direction)

    @property
    def parent(self) -> "Transform | None":
        return self.parent_link

    @parent.setter
    def parent(self, parent: "Transform | None") -> None:
        self.SetParent(parent)

    def SetParent(self, parent: "Transform | None", worldPositionStays: bool = True) -> None:
        _check_parent(parent)
        if parent is not None and parent.IsChildOf(self):
            raise ValueError(f"{parent.name!r} cannot be the parent of {self.name!r}: it would be inside itself.")
        self.move_under(parent, worldPositionStays)
        self.gameObject.refresh_family()

    @property
    def root(self) -> "Transform":
        """Its topmost ancestor, or itself."""
        return self._lineage()[-1]

    def DetachChildren(self) -> None:
        for child in self:
            child.SetParent(None)

    def GetSiblingIndex(self) -> int:
        return index_of(self)

    def SetSiblingIndex(self, index: int) -> None:
        """Callbacks reach siblings in this order."""
        move_to_index(self, max(index, 0))

    def SetAsFirstSibling(self) -> None:
        move_to_index(self, 0)

    def SetAsLastSibling(self) -> None:
        move_to_index(self, len(siblings_of(self)))

    def IsChildOf(self, parent: "Transform") -> bool:
        """True for `parent` itself and for everything below it."""
        return parent in self._lineage()

    @property
    def childCount(self) -> int:
        return len(self.child_list)

    def GetChild(self, index: int) -> "Transform":
        return self.child_list[index]

    def Find(self, path: str) -> "Transform | None":
        """The child with this name, or the descendant at a path such as "Arm/Hand", active or not."""
        found: Transform | None = self
        for name in composed(path).removesuffix("/").split("/"):
            if found is not None:
                found = next((child for child in found.child_list if composed(child.name) == name), None)
        return found

    def __iter__(self) -> Iterator["Transform"]:
        return iter(self.child_list.copy())

    def copy_place_of(self, other: "Transform") -> None:
        """Bit for bit, where setting the rotation would normalise it again."""
        self._position, self._rotation, self._scale = other.localPosition, other.localRotation, other.localScale
        self._moved()

    def move_under(self, parent: "Transform | None", keep_world_place: bool) -> None:
        place = (self.position, self.rotation, self.lossyScale) if keep_world_place else None
        detach(self)
        attach(self, parent)
        self._moved()
        if place:
            self.position, self.rotation, scale = place
            self.localScale = _unscaled(scale, self._inherited_scale())

    def _lineage(self) -> list["Transform"]:
        """Itself, then its ancestors."""
        lineage = [self]
        while (parent := lineage[-1].parent_link) is not None:
            lineage.append(parent)
        return lineage

    def world_matrix(self) -> NDArray[np.float64]:
        """Takes a column of local x, y, z, 1 to the world."""
        if self.cached_matrix is None:
            stale = [self]
            while (above := stale[-1].parent_link) is not None and above.cached_matrix is None:
                stale.append(above)
            for each in reversed(stale[1:]):
                each.world_matrix()
            axes = ((*axis * scale, 0) for axis, scale in zip(self._rotation.turned_axes(), self._scale, strict=True))
            local = np.array([*axes, (*self._position, 1)]).T
            self.cached_matrix = self.parent_link.world_matrix() @ local if self.parent_link is not None else local
        return self.cached_matrix

    def _moved(self) -> None:
        moved = [self]
        for each in moved:
            if each.cached_matrix is not None:  # Without one, no descendant has one either.
                each.cached_matrix = None
                moved += each.child_list

    def _inherited_scale(self) -> Vector3:
        if self.parent_link is None:
            return Vector3.one
        stretched = np.array(self._rotation.turned_axes()) @ self.parent_link.world_matrix()[:3, :3].T
        return as_vector((stretched * np.array(self.rotation.turned_axes())).sum(axis=1))


def as_placement(position: Triple | None, rotation: object, parent: object) -> tuple[Vector3 | None, Quaternion | None]:
    """Checks where a new object is to go, before there is one to leave half made."""
    _check_parent(position if isinstance(position, Object) else parent)
    return None if position is None else as_vector(position), None if rotation is None else _as_rotation(rotation)


def _check_parent(parent: object) -> None:
    if not isinstance(parent, Transform | None):
        raise TypeError(f"A parent is a Transform or None, not {parent!r}. Use the object's `transform`.")
    if parent is not None and not parent:
        raise DestroyedError(parent)


def _as_rotation(rotation: object) -> Quaternion:
    if not isinstance(rotation, Quaternion):
        raise TypeError(f"A rotation is a Quaternion, not {rotation!r}. Use Quaternion.Euler, or set eulerAngles.")
    return rotation.normalized


def _vector_and_space(arguments: tuple[object, ...], default: Space) -> tuple[Vector3, Space]:
    if arguments and isinstance(arguments[-1], Space):
        return vector_from(arguments[:-1]), arguments[-1]
    return vector_from(arguments), default


def _unscaled(vector: Vector3, scale: Vector3) -> Vector3:
    return Vector3(*(part / factor if factor else 0.0 for part, factor in zip(vector, scale, strict=True)))
