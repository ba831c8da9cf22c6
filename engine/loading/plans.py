"""What a scene or prefab says about its objects, with prefabs expanded and overrides merged. It runs no script."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from engine.base.errors import suggest
from engine.base.spelling import as_identifier, composed
from engine.loading import limits
from engine.loading.classes import Classes
from engine.loading.document import Node, quote, read_document
from engine.loading.expansion import Expansion
from engine.loading.names import TOP, Names
from engine.loading.paths import read_existing_path
from engine.loading.plain_values import read_int

VERSION = 1
OWN_KEYS = ("name", "tag", "layer", "active", "position", "rotation", "scale")
OBJECT_KEYS = (*OWN_KEYS, "prefab", "components", "children")
PREFAB_KEYS = ("version", "scripts", *OBJECT_KEYS)
MOST_NAMES_LISTED = 30
MOST_NAMES_COMPARED = 2_500
TYPO_SIMILARITY = 0.75
"""Takes Sial for Sail, but not Left Arm for Right Arm."""


@dataclass
class Setting:
    key: Node
    value: Node
    scope: "Scope"
    earlier: "Setting | None" = None
    """The prefab's own, which this overrides."""


@dataclass(eq=False)
class ComponentPlan:
    name: Node
    scope: "Scope"
    fields: dict[str, Setting] = field(default_factory=dict)
    listed: "tuple[Scope, int] | None" = None
    """The outermost file that mentions it, and its place in the list there."""

    @property
    def class_name(self) -> str:
        return as_identifier(self.name.text("a component's name"))

    def set(self, key: Node, value: Node, scope: "Scope") -> None:
        name = as_identifier(key.text())
        self.fields[name] = Setting(key, value, scope, self.fields.get(name))


@dataclass(eq=False)
class ObjectPlan:
    default_name: str = "New Game Object"
    keys: dict[str, Node] = field(default_factory=dict)
    components: list[ComponentPlan] = field(default_factory=list)
    children: list["ObjectPlan"] = field(default_factory=list)
    listed: "tuple[Scope, int] | None" = None
    """As that of a component. An object at the top has none."""
    overridden: dict[str, Node | None] = field(default_factory=dict)
    """What the files say for the keys that `--set` has replaced."""

    @property
    def name(self) -> str:
        return self.keys["name"].text("a name") if "name" in self.keys else self.default_name


class Scope:
    """One use of one file: where its classes are, and its objects by the names that this file knows them by."""

    def __init__(self, classes: Classes, outer: "Scope | None" = None, used_at: Node | None = None) -> None:
        self.classes, self.outer, self.used_at = classes, outer, used_at
        self.objects = Names[ObjectPlan]()

    def learn_names(self, roots: list[ObjectPlan]) -> None:
        waiting = [(root, TOP) for root in roots]
        for plan, above in waiting:
            step = self.objects.add(plan.name, above, plan)
            waiting += [(child, step) for child in plan.children]

    def find(self, path: str, node: Node) -> ObjectPlan:
        """Looks in this file, and then in those that use it."""
        match next(filter(None, (scope.objects.at(path) for scope in self.outwards())), []):
            case [plan]:
                return plan
            case []:
                raise node.error(f"the scene has no object {quote(path)}. {self._advice(path)}")
            case several:
                longer = quote(f"Parent/{path}")
                raise node.error(f"{len(several)} objects are called {quote(path)}. Rename one, or write {longer}.")

    def _advice(self, path: str) -> str:
        if path.endswith((".yaml", ".yml")):
            return "To name a file, annotate the field as Prefab."
        known = {name for scope in self.outwards() for like in ("", path) for name in scope.objects.like(like)}
        can_list = len(known) <= MOST_NAMES_LISTED and all(map(str.isprintable, known))
        return suggest(path, sorted(known), "" if can_list else "Check its spelling.")

    def outwards(self) -> Iterator["Scope"]:
        yield self
        if self.outer:
            yield from self.outer.outwards()


class Planner:
    def __init__(self) -> None:
        self._expansion = Expansion(_read_prefab)
        self._classes: dict[tuple[Path, Classes | None], Classes] = {}

    def objects(self, nodes: list[Node], scope: Scope) -> list[ObjectPlan]:
        self._expansion.admit(nodes)
        return [self._object(_object_keys(node), scope, 1) for node in nodes]

    def prefab(self, path: Path, outer: Scope | None, used_at: Node | None, depth: int = 1) -> ObjectPlan:
        file = self._expansion.prefab(path, used_at)
        keys, fallback = _given(file.root.keys_among(PREFAB_KEYS, "a prefab")), outer.classes if outer else None
        if (file.path, fallback) not in self._classes:
            self._classes[file.path, fallback] = Classes(path.parent, read_scripts(keys), fallback)
        scope = Scope(self._classes[file.path, fallback], outer, used_at)
        plan = self._object(keys, scope, depth)
        plan.default_name = path.name.partition(".")[0]
        scope.learn_names([plan])
        return plan

    def _object(self, keys: dict[str, Node], scope: Scope, depth: int) -> ObjectPlan:
        source = keys.get("prefab")
        plan = self.prefab(read_existing_path(source), scope, source, depth) if source else ObjectPlan()
        self._merge(plan, keys, scope, depth)
        return plan

    def _merge(self, plan: ObjectPlan, keys: dict[str, Node], scope: Scope, depth: int) -> None:
        """The nth mention of a name changes the prefab's nth component or child of that name, or else adds one."""
        plan.keys |= {key: keys[key] for key in OWN_KEYS if key in keys}
        _merge_components(plan, items_of(keys, "components"), scope)
        unmentioned: dict[str | None, deque[ObjectPlan]] = {}
        for child in plan.children:
            unmentioned.setdefault(composed(child.name), deque()).append(child)
        new_names = []
        for place, node in enumerate(items_of(keys, "children")):
            if depth == limits.OBJECT_DEPTH:
                raise node.error(f"objects nest more than {depth} deep here. A script can nest them deeper.")
            given = _object_keys(node)
            name = composed(given["name"].text("a name")) if "name" in given and "prefab" not in given else None
            if unmentioned.get(name):
                self._merge(child := unmentioned[name].popleft(), given, scope, depth + 1)
            else:
                plan.children.append(child := self._object(given, scope, depth + 1))
                new_names += [given["name"]] if name and name not in unmentioned else []
            child.listed = scope, place
        _warn_of_misspelt_children(new_names, [name for name, left in unmentioned.items() if name and left])


def _merge_components(plan: ObjectPlan, nodes: list[Node], scope: Scope) -> None:
    unmentioned: dict[str, deque[ComponentPlan]] = {}
    for each in plan.components:
        unmentioned.setdefault(each.class_name, deque()).append(each)
    known_from = {name: namesakes[0].scope for name, namesakes in unmentioned.items()}
    for place, (name, fields) in ((at, _name_and_fields(node)) for at, node in enumerate(nodes) if not node.is_blank):
        component = ComponentPlan(name, scope)
        if namesakes := unmentioned.get(component.class_name):
            component = namesakes.popleft()
        else:
            component.scope = known_from.get(component.class_name, scope)
            plan.components.append(component)
        component.listed = scope, place
        for key, value in fields.entries(f"`field: value` pairs for {name.quoted()}").values() if fields else ():
            component.set(key, value, scope)


def _warn_of_misspelt_children(new_names: list[Node], inherited: list[str]) -> None:
    """Wheel 5 beside Wheel 4 is no mistake. Nor is anything in lists so long that a program must have written them."""
    if not inherited or len(new_names) * len(inherited) > MOST_NAMES_COMPARED:
        return
    by_lower_case = {name.lower(): name for name in inherited}
    for node in new_names:
        for near in get_close_matches(composed(node.text()).lower(), by_lower_case, n=1, cutoff=TYPO_SIMILARITY):
            meant = by_lower_case[near]
            if re.sub(r" ?\d+", "", meant) != re.sub(r" ?\d+", "", composed(node.text())):
                node.warn(
                    f"the prefab has no child {node.quoted()}, so this adds one. Did you mean {quote(meant)}? "
                    f"If not, list {quote(meant)} here too, by its name alone."
                )


def _object_keys(node: Node) -> dict[str, Node]:
    return _given(node.keys_among(OBJECT_KEYS, "an object"))


def _given(keys: dict[str, Node]) -> dict[str, Node]:
    """A key with nothing after it counts as left out, except where that is an empty text."""
    return {key: value for key, value in keys.items() if key in ("name", "tag") or not value.is_blank}


def check_version(root: Node, expected: str) -> None:
    if entry := root.entries(expected).get("version"):
        _, version = entry
        if not version.is_blank and read_int(version) != VERSION:
            raise version.mismatch(f"version {VERSION}", "A newer scene needs a newer sentis-host.")


def read_scripts(keys: dict[str, Node]) -> list[Path]:
    return [_read_script_path(node) for node in items_of(keys, "scripts") if not node.is_blank]


def items_of(keys: dict[str, Node], key: str) -> list[Node]:
    return keys[key].items(f"a list of {key}") if key in keys else []


def _read_prefab(path: Path, used_at: Node | None) -> Node:
    if used_at and path.suffix.lower() not in (".yaml", ".yml", ".prefab"):
        raise used_at.mismatch("a prefab's .yaml file")
    root = read_document(path, "prefab", "`name:` or `components:`")
    check_version(root, "a prefab, which is one object's `key: value` pairs")
    if entry := root.entries().get("objects"):
        raise entry[0].error("this is a scene. A prefab is one object, with its `name` and `components` at the top.")
    return root


def _name_and_fields(node: Node) -> tuple[Node, Node | None]:
    match list(node.entries().values()) if node.is_mapping else [(node, None)]:
        case [(name, fields)]:
            return name, fields
        case _:
            advice = "Indent fields further than the name, and begin each component with '- '."
            raise node.mismatch("one component's name with its fields", advice)


def _read_script_path(node: Node) -> Path:
    path = read_existing_path(node)
    if not (path.is_dir() or path.suffix == ".py"):
        raise node.mismatch("a .py file or a folder")
    return path
