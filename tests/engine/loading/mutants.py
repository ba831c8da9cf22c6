"""Seeded damage to a YAML file: slips of the keyboard in its text, and changes to its structure."""

import copy

import yaml

SLIPS = [
    *":-,#[]{}&*!|>'\"%@`?\\/~. \t\n\r\0\x1b\xa0\u2028\ufeffé山09e",
    ": ",
    "- ",
    "\n  ",
    "<<: ",
    "&a ",
    "*a",
    "---\n",
]
ODD_NUMBERS = (0, -1, 1, 2, 0.5, 1e-30, 1e-320, 1e6, 1e30, -1e30, 1e308, 2**64, float("inf"), float("-inf"))
ODD_VALUES = [
    *(
        None,
        "",
        " ",
        [],
        {},
        [[]],
        [None],
        {"a": None},
        True,
        "no",
        "null",
        "007",
        "1,5",
        "#f00",
        "\x1b[2J",
        "a\nb",
        "\0",
    ),
    *(*ODD_NUMBERS, float("nan"), "9" * 5000),
    *([0, 0, 0], [1e38, 1e38, -1e38], [float("inf")] * 3, [0, 0], [0, 0, 0, 0], [-1, -1, 1e300, float("inf")]),
    *(".", "..", "~", "~nobody/x", "x" * 300, "x" * 5000, "é/é", "scene.yaml", "prefab.yaml", "Main Camera", "a/b"),
    *({"width": 1, "height": 1}, {"name": "a"}, {"path": "."}, {"x": 1}, {"prefab": "prefab.yaml"}),
]
KEYS = ("name", "tag", "active", "position", "rotation", "scale", "prefab", "components", "children", "enabled", "<<")


def mutate(text, random):
    """The bytes of a file with one to three faults."""
    faults = random.choice((1, 1, 1, 2, 3))
    if random.random() < 0.35:
        for _ in range(faults):
            text = _mutate_text(text, random)
        return text.encode(random.choice(["utf-8"] * 8 + ["utf-16", "cp1252"]), "replace")
    tree = yaml.safe_load(text)
    for _ in range(faults):
        _mutate_structure(tree, random)
    return yaml.safe_dump(tree, sort_keys=False, default_flow_style=random.choice((None, True, False))).encode()


def _mutate_text(text, random):
    at, lines = random.randrange(len(text) + 1), text.split("\n")
    row, other = random.randrange(len(lines)), random.choice(lines)
    changed_line = random.choice(([], [lines[row], other], [f" {lines[row]}"], [lines[row][2:]]))
    return random.choice(
        (
            text[:at],
            text[:at] + text[at + random.randint(1, 8) :],
            text[:at] + random.choice(SLIPS) + text[at:],
            text[:at] + random.choice(SLIPS) + text[at + 1 :],
            "\n".join(lines[:row] + changed_line + lines[row + 1 :]),
        )
    )


def _mutate_structure(tree, random):
    if not (slots := list(_slots(tree))):
        return
    (holder, key), (other_holder, other_key) = random.choice(slots), random.choice(slots)
    borrowed, odd = copy.deepcopy(other_holder[other_key]), copy.deepcopy(random.choice(ODD_VALUES))
    numbers = [(its, at) for its, at in slots if isinstance(its[at], int | float)]
    match random.randrange(12):
        case 0:
            del holder[key]
        case 1:
            holder[key] = borrowed
        case 2 if isinstance(holder, list):
            holder.append(holder[key])  # It is written as an alias.
        case 2:
            holder[random.choice((*KEYS, other_key))] = random.choice((borrowed, odd))
        case 3:
            holder[key] = random.choice(([holder[key]], {"children": holder[key]}, holder))
        case 4 | 5 | 6 | 7 | 8 if numbers:  # Most of these load, and so reach the frame.
            holder, key = random.choice(numbers)
            holder[key] = random.choice(ODD_NUMBERS)
        case _:
            holder[key] = odd


def _slots(tree, around=()):
    if isinstance(tree, list | dict) and id(tree) not in around:
        for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
            yield tree, key
            yield from _slots(tree[key], (*around, id(tree)))
