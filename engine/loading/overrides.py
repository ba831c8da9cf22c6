"""Changes to a scene from the command line, as in `--set "Boat/Spin.enabled=false"`."""

import re
from dataclasses import replace
from pathlib import Path

import yaml

from engine.base.errors import suggest
from engine.base.spelling import as_identifier
from engine.loading.document import NULL_TAG, Node, SceneError
from engine.loading.parsing import ParseError, parse
from engine.loading.plans import OWN_KEYS, ComponentPlan, ObjectPlan, Scope

ASSIGNMENT = re.compile(r"(?P<target>.+?)\.(?P<field>[^\s./=]+)\s*=(?P<value>.*)", re.DOTALL)
QUOTED_OR_COLOUR = re.compile(r"""("[^"]*"|'[^']*')|(?<=[\s\[,])(#[0-9a-fA-F]{3,8})\b""")
NO_YAML_ON_A_COMMAND_LINE = re.compile(r"#|^([&*|>%@`]|!(?!!)|---|\.\.\.)")
"""Comments, anchors, tags and the like, which would swallow the text."""
OWN_PARTS = ("GameObject", "Transform")
FORM = "Write Object/Component.field=value, or Object.position=[0, 1, 0]."


class Override(str):
    """As written for `--set`, but its paths start from `folder` and not from the working one."""

    folder: Path


def apply_override(text: str, scope: Scope) -> None:
    # Paths start from the folder of a node's file.
    folder = text.folder if isinstance(text, Override) else Path()
    whole = Node(folder / "--set", yaml.ScalarNode("", text), f"--set {text!r}")
    if not (parts := ASSIGNMENT.fullmatch(text)):
        raise whole.error(FORM)
    target, field = parts["target"], parts["field"]
    key, value = replace(whole, raw=yaml.ScalarNode("", field)), read_typed(parts["value"].strip(), whole)
    path, _, component = target.rpartition("/")
    names_component = any(_namesakes(plan, component) for plan in scope.objects.at(path))
    if not path or (scope.objects.at(target) and not names_component):
        _set_own(scope.find(target, whole), target, key, value)
    elif component in OWN_PARTS:
        _set_own(scope.find(path, whole), path, key, value)
    else:
        _component(scope.find(path, whole), component, whole).set(key, value, scope)


def read_typed(text: str, whole: Node) -> Node:
    """YAML as people type it on one line. `whole` says where, for messages."""
    is_plain = not text.startswith(("[", "{", '"', "'"))
    if is_plain and NO_YAML_ON_A_COMMAND_LINE.search(text):
        return replace(whole, raw=yaml.ScalarNode("", text))
    try:
        raw = parse(QUOTED_OR_COLOUR.sub(lambda found: found[1] or f'"{found[2]}"', text))
    except ParseError as error:
        raise whole.error(f"the value is not YAML ({error.problem}). If it is text, put it in quotes.") from None
    return replace(whole, raw=raw or yaml.ScalarNode(NULL_TAG, ""))


def _set_own(plan: ObjectPlan, path: str, key: Node, value: Node) -> None:
    if key.text() not in OWN_KEYS:
        raise _no_such_key(plan, path, key)
    plan.overridden.setdefault(key.text(), plan.keys.get(key.text()))
    plan.keys[key.text()] = value


def _no_such_key(plan: ObjectPlan, path: str, key: Node) -> SceneError:
    components = ", ".join(f"{path}/{each.name.text()}.{key.text()}" for each in plan.components)
    advice = suggest(key.text(), OWN_KEYS, f"For a field, name its component too: {components}." if components else "")
    return key.error(f"an object has no {key.text()!r}. {advice}")


def _namesakes(plan: ObjectPlan, written: str) -> list[ComponentPlan]:
    return [each for each in plan.components if each.class_name == as_identifier(written.partition("[")[0])]


def _component(plan: ObjectPlan, written: str, whole: Node) -> ComponentPlan:
    name, namesakes = written.partition("[")[0], _namesakes(plan, written)
    if not namesakes:
        known = [*(each.name.text() for each in plan.components), *(child.name for child in plan.children)]
        raise whole.error(f"{plan.name!r} has no component or child {name!r}. {suggest(name, known)}")
    choices = {f"{name}[{index}]": each for index, each in enumerate(namesakes)}
    if written == name and len(namesakes) == 1:
        return namesakes[0]
    if written not in choices:
        raise whole.error(f"{plan.name!r} has {len(namesakes)} of {name!r}. Write {' or '.join(choices)}.")
    return choices[written]
