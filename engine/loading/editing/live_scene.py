"""A scene that is running, together with the version of its file that it follows."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from engine.base.errors import UserError
from engine.base.idioms import Compilable
from engine.graphics.texture_2d import Texture2D
from engine.graphics.textures import Texture
from engine.loading.builder import Builder
from engine.loading.editing.fields import OWN_READERS, Field, assign
from engine.loading.editing.outline import Address, Outline, Part
from engine.loading.editing.trees import spelled, tree_of
from engine.loading.plans import ObjectPlan
from engine.loading.scene_file import SceneFile
from engine.objects.lifecycle import Lifecycle


class NeedsRestart(Exception):
    """The new version cannot be applied as it is. If it has a mistake, the check before the restart explains that."""


class Taken(NamedTuple):
    applied: dict[Address, Field]
    gone: list[Address]
    """Those whose objects the game has destroyed."""


class LiveScene:
    def __init__(self, file: SceneFile) -> None:
        self.file = file
        self.outline = self._built = Outline(file, file.made.roots)

    def field_at(self, address: Address) -> Field | None:
        lifecycle = self._living(address.part)
        return Field(lifecycle, address.field) if lifecycle else None

    def address_of(self, field: Field) -> Address | None:
        part = self._parts.get(id(field.lifecycle))
        return Address(part, field.name) if part and self._living(part) is field.lifecycle else None

    def take(self, version: Outline, but_for: Collection[Address] = ()) -> Taken:
        """Sets the values that differ between the last version and this one. If it raises, nothing has changed."""
        if version.shape != self.outline.shape:
            raise NeedsRestart
        changes = {each: self.field_at(each) for each in self.outline.changes_to(version) if each not in but_for}
        owners = {
            plan: lifecycle.owner
            for part, plan in version.parts.items()
            if isinstance(plan, ObjectPlan) and (lifecycle := self._living(part))
        }
        builder = Builder(version.scope, self.file.assets, owners)
        try:
            known = set(map(id, builder.assets))
            read = [(at, field, _read(builder, version, at, field)) for at, field in changes.items() if field]
            read = [each for each in read if not self._is_only_respelled(*each)]
            for asset in builder.assets:
                if isinstance(asset, Compilable) and id(asset) not in known:
                    asset.compile_now()
            assign([(field, value) for _, field, value in read])
        except (Exception, SystemExit):  # A value is wrong, is missing, or names an object that is gone.
            raise NeedsRestart from None
        self.outline = version
        return Taken({at: field for at, field, _ in read}, [at for at, field in changes.items() if not field])

    @cached_property
    def _parts(self) -> dict[int, Part]:
        return {id(self._living(part)): part for part in self._built.parts}

    def _living(self, part: Part) -> Lifecycle | None:
        plan = self._built.parts.get(part)
        return self.file.made.living(plan) if plan else None

    def _is_only_respelled(self, address: Address, field: Field, value: Any) -> bool:
        """Writing 1.0 for 1 must not put back an object that has moved since."""
        node = self.outline.node_at(address)
        with suppress(UserError, AttributeError, TypeError):
            text = spelled(value)  # It raises for an asset or an object.
            earlier = field.read(tree_of(node)) if node else field.default()
            return spelled(earlier) == text and bool(earlier == value)
        return False


def _read(builder: Builder, version: Outline, address: Address, field: Field) -> Any:
    if isinstance(plan := version.parts[address.part], ObjectPlan):
        node = plan.keys.get(field.name)
        return OWN_READERS[field.name](node) if node else field.default()
    if isinstance(present := field.get(), Texture) and not isinstance(present, Texture2D):
        raise NeedsRestart  # A video would play on, and a webcam or a render texture may be shared.
    if field.lifecycle.set_up_failed:
        raise NeedsRestart  # The new value may be the mend.
    found = builder.read(type(field.lifecycle.component), plan, field.name)
    return found[0] if found else field.default()
