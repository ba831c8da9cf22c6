"""One version of a scene, as a list of its parts and their values, for comparing with another version."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from engine.base import watched
from engine.base.spelling import as_identifier, composed
from engine.loading.document import Node
from engine.loading.editing.trees import Tree, scalar, tree_of
from engine.loading.plans import ComponentPlan, ObjectPlan, Planner, Scope
from engine.loading.scene_file import SceneFile

Plan: TypeAlias = ObjectPlan | ComponentPlan


class Step(NamedTuple):
    """An object or a component among its siblings. It no longer matches once a namesake has come or gone."""

    name: str
    is_component: bool
    nth: int
    namesakes: int


Part: TypeAlias = tuple[Step, ...]


class Address(NamedTuple):
    part: Part
    field: str

    def __str__(self) -> str:
        return f"{'/'.join(step.name for step in self.part)}.{self.field}"


class Outline:
    def __init__(self, file: SceneFile, roots: list[ObjectPlan] | None = None) -> None:
        """`roots` are the plans that it was built from, if it was."""
        self.file, self.scope = file, None
        if roots is None:
            stamps = watched.stamps.copy()
            try:
                self.scope = Scope(file.classes())
                roots = file.plan(self.scope, Planner())
            finally:
                watched.stamps.update(stamps)  # A prefab that was saved just now must still be noticed.
        self.roots: Sequence[Plan] = roots
        self.parts = dict(_parts((), roots))

    @cached_property
    def shape(self) -> object:
        """All that is no value of a field. Two versions with the same shape have the same parts."""
        entries = self.file.root.entries()
        heading = {key: tree_of(value) for key, (_, value) in entries.items() if key not in ("objects", "tests")}
        return heading, [(part, _file_of(plan)) for part, plan in self.parts.items()]

    @cached_property
    def values(self) -> dict[Address, object]:
        """With the folder that its paths start from, and what a blank falls back on."""
        return {
            Address(part, field): [(tree_of(node), node.file) for node in _layers(plan, field)]
            for part, plan in self.parts.items()
            for field in (plan.keys if isinstance(plan, ObjectPlan) else plan.fields)
            if field != "name" or isinstance(plan, ComponentPlan)
        }

    def changes_to(self, other: "Outline") -> list[Address]:
        return [each for each in self.values | other.values if self.values.get(each) != other.values.get(each)]

    def node_at(self, address: Address) -> Node | None:
        """The value that counts, which may come from `--set`."""
        return next(_layers(self.parts[address.part], address.field), None)

    def stated(self, address: Address) -> "Tree | None":
        """What the files say."""
        nodes = _layers(self.parts[address.part], address.field)
        return next((tree_of(node) for node in nodes if not (node.label or node.is_blank)), None)

    def document_with(self, changes: dict[Address, Tree]) -> Tree:
        """What the scene's own file must say for these values. It gains entries for a prefab's parts as needed."""
        document: Any = tree_of(self.file.root)
        entries: dict[Plan, Any] = {}
        for (part, field), value in changes.items():
            parent = None
            for plan in (self.parts[part[: depth + 1]] for depth in range(len(part))):
                if isinstance(parent, ObjectPlan):
                    entries[plan] = self._entry(plan, parent, entries[parent])
                else:
                    entries[plan] = _filled(document["objects"], self.roots.index(plan), {})
                parent = plan
            fields = entries[self.parts[part]]
            fields[next((key for key in fields if as_identifier(key) == field), field)] = value
        return document  # type: ignore[no-any-return]

    def _entry(self, plan: Plan, parent: ObjectPlan, owner: Any) -> Any:
        """The mapping that holds its values."""
        assert self.scope
        siblings: Sequence[Plan] = parent.children if isinstance(plan, ObjectPlan) else parent.components
        listed = _filled(owner, "children" if isinstance(plan, ObjectPlan) else "components", [])
        for each in siblings[: siblings.index(plan) + 1]:  # Only its nth mention means the nth of a name.
            if _name(each) == _name(plan) and not (each.listed and each.listed[0] is self.scope):
                each.listed = self.scope, len(listed)
                listed.append({"name": scalar(_name(each))} if isinstance(each, ObjectPlan) else scalar(_name(each)))
        assert plan.listed
        if isinstance(plan, ObjectPlan):
            return _filled(listed, plan.listed[1], {})
        if not isinstance(listed[plan.listed[1]], dict):
            listed[plan.listed[1]] = {composed(plan.name.text()): {}}
        entry = listed[plan.listed[1]]
        return _filled(entry, next(iter(entry)), {})


def _filled(holder: Any, key: Any, empty: Any) -> Any:
    """Puts `empty` there if the place is blank or absent."""
    if not isinstance(holder[key] if isinstance(holder, list) else holder.get(key), type(empty)):
        holder[key] = empty
    return holder[key]


def _parts(above: Part, siblings: Sequence[Plan]) -> Iterator[tuple[Part, Plan]]:
    totals, seen = Counter(map(_name, siblings)), Counter[str]()
    for plan in siblings:
        seen[name := _name(plan)] += 1
        yield (part := (*above, Step(name, isinstance(plan, ComponentPlan), seen[name], totals[name]))), plan
        if isinstance(plan, ObjectPlan):
            yield from _parts(part, plan.components)
            yield from _parts(part, plan.children)


def _name(plan: Plan) -> str:
    if isinstance(plan, ComponentPlan):
        return plan.class_name
    node = plan.overridden.get("name", plan.keys.get("name"))
    return composed(node.text("a name") if node else plan.default_name)


def _file_of(plan: Plan) -> object:
    """Another prefab may have other classes of the same names."""
    return plan.name.file if isinstance(plan, ComponentPlan) else None


def _layers(plan: Plan, field: str) -> Iterator[Node]:
    """The value that counts, and then those that it hides."""
    if isinstance(plan, ObjectPlan):
        yield from filter(None, (plan.keys.get(field), plan.overridden.get(field)))
        return
    setting = plan.fields.get(field)
    while setting:
        yield setting.value
        setting = setting.earlier
