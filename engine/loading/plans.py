"""What a scene or prefab says about its objects, with prefabs expanded and overrides merged. It runs no script."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import suggest
from engine.loading.classes import Classes
from engine.loading.document import Node, read_document
from engine.loading.plain_values import read_existing_path, read_int

VERSION = 1
OWN_KEYS = ("name", "tag", "active", "position", "rotation", "scale")
OBJECT_KEYS = (*OWN_KEYS, "prefab", "components", "children")
PREFAB_KEYS = ("version", "scripts", *OBJECT_KEYS)


@dataclass
class Setting:
    key: Node
    value: Node
    scope: "Scope"


@dataclass
class ComponentPlan:
    name: Node
    scope: "Scope"
    fields: dict[str, Setting] = field(default_factory=dict)


@dataclass(eq=False)
class ObjectPlan:
    default_name: str = "New Game Object"
    keys: dict[str, Node] = field(default_factory=dict)
    components: list[ComponentPlan] = field(default_factory=list)
    children: list["ObjectPlan"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.keys["name"].text("a name") if "name" in self.keys else self.default_name

    def paths(self, above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], "ObjectPlan"]]:
        yield (path := (*above, self.name)), self
        for child in self.children:
            yield from child.paths(path)


class Scope:
    """One use of one file: where its classes are, and its objects by the names that this file knows them by."""

    def __init__(self, classes: Classes, outer: "Scope | None" = None, used_at: Node | None = None) -> None:
        self.classes, self.outer, self.used_at = classes, outer, used_at
        self.objects: dict[str, list[ObjectPlan]] = {}
        """By every ending of their paths: "Sail", "Boat/Sail" and "/Boat/Sail"."""

    def learn_names(self, roots: list[ObjectPlan]) -> None:
        for path, plan in (each for root in roots for each in root.paths()):
            for start in range(len(path) + 1):
                self.objects.setdefault("/".join(("", *path)[start:]), []).append(plan)

    def find(self, path: str, node: Node) -> ObjectPlan:
        """Looks in this file, and then in those that use it."""
        scopes = list(self._outwards())
        match next((scope.objects[path] for scope in scopes if path in scope.objects), []):
            case [plan]:
                return plan
            case []:
                known = [name for scope in scopes for name in scope.objects if ("/" in name) <= ("/" in path)]
                is_file = path.endswith((".yaml", ".yml"))
                advice = "To name a file, annotate the field as Prefab." if is_file else suggest(path, known)
                raise node.error(f"the scene has no object {path!r}. {advice}")
            case several:
                raise node.error(f"{len(several)} objects are called {path!r}. Rename one, or write 'Parent/{path}'.")

    def _outwards(self) -> Iterator["Scope"]:
        yield self
        if self.outer:
            yield from self.outer._outwards()


class Planner:
    """It reads each prefab file once, however often that is used."""

    def __init__(self) -> None:
        self._documents: dict[Path, dict[str, Node]] = {}
        self._classes: dict[tuple[Path, Classes | None], Classes] = {}
        self._expanding: dict[Path, None] = {}

    def object(self, node: Node, scope: Scope) -> ObjectPlan:
        return self._object(node.keys_among(OBJECT_KEYS, "an object"), scope)

    def prefab(self, path: Path, outer: Scope | None, used_at: Node | None) -> ObjectPlan:
        file = path.resolve()
        if used_at and file in self._expanding:
            chain = " > ".join(each.name for each in (*self._expanding, file))
            raise used_at.error(f"a prefab cannot contain itself ({chain}). To spawn it, use a Prefab field.")
        if file not in self._documents:
            self._documents[file] = _read_prefab(path, used_at)
        keys, fallback = self._documents[file], outer.classes if outer else None
        if (file, fallback) not in self._classes:
            self._classes[file, fallback] = Classes(path.parent, read_scripts(keys), fallback)
        scope = Scope(self._classes[file, fallback], outer, used_at)
        self._expanding[file] = None
        plan = self._object(keys, scope)
        del self._expanding[file]
        plan.default_name = path.name.partition(".")[0]
        scope.learn_names([plan])
        return plan

    def _object(self, keys: dict[str, Node], scope: Scope) -> ObjectPlan:
        source = keys.get("prefab")
        plan = self.prefab(read_existing_path(source), scope, source) if source else ObjectPlan()
        self._merge(plan, keys, scope)
        return plan

    def _merge(self, plan: ObjectPlan, keys: dict[str, Node], scope: Scope) -> None:
        """The nth mention of a name changes the prefab's nth component or child of that name, or else adds one."""
        plan.keys |= {key: keys[key] for key in OWN_KEYS if key in keys}
        inherited, mentions = plan.components.copy(), Counter[str]()
        for node in items_of(keys, "components"):
            name, fields = _name_and_fields(node)
            text = name.text("a component's name")
            namesakes = [each for each in inherited if each.name.text() == text][mentions[text] :]
            mentions[text] += 1
            if not namesakes:
                known_from = next((each.scope for each in inherited if each.name.text() == text), scope)
                plan.components.append(ComponentPlan(name, known_from))
            entries = fields.entries(f"`field: value` pairs for {text}") if fields else {}
            component = namesakes[0] if namesakes else plan.components[-1]
            component.fields |= {key: Setting(*entry, scope) for key, entry in entries.items()}
        unmentioned: dict[str | None, list[ObjectPlan]] = {}
        for child in plan.children:
            unmentioned.setdefault(child.name, []).append(child)
        for node in items_of(keys, "children"):
            given = node.keys_among(OBJECT_KEYS, "an object")
            overrides = given["name"].text("a name") if "name" in given and "prefab" not in given else None
            if unmentioned.get(overrides):
                self._merge(unmentioned[overrides].pop(0), given, scope)
            else:
                plan.children.append(self._object(given, scope))


def check_version(root: Node, expected: str) -> None:
    if entry := root.entries(expected).get("version"):
        _, version = entry
        if read_int(version) != VERSION:
            raise version.mismatch(f"version {VERSION}", "A newer scene needs a newer sentis-host.")


def read_scripts(keys: dict[str, Node]) -> list[Path]:
    return [_read_script_path(node) for node in items_of(keys, "scripts")]


def items_of(keys: dict[str, Node], key: str) -> list[Node]:
    return keys[key].items(f"a list of {key}") if key in keys else []


def _read_prefab(path: Path, used_at: Node | None) -> dict[str, Node]:
    if used_at and path.suffix.lower() not in (".yaml", ".yml", ".prefab"):
        raise used_at.mismatch("a prefab's .yaml file")
    root = read_document(path, "prefab", "`name:` or `components:`")
    check_version(root, "a prefab, which is one object's `key: value` pairs")
    if entry := root.entries().get("objects"):
        raise entry[0].error("this is a scene. A prefab is one object, with its `name` and `components` at the top.")
    return root.keys_among(PREFAB_KEYS, "a prefab")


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
