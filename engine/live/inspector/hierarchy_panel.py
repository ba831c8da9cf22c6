"""The tree of objects, and which of them is selected. Only the rows in view are drawn."""

from collections.abc import Iterator
from weakref import WeakSet, ref

from engine.gui import theme
from engine.gui.canvas import inset
from engine.gui.gui import GUI
from engine.live.inspector.widgets import BAR, DIM, FONT_SIZE, GAP, HEADING, MARGIN, ROW, arrow, cut, handle, label
from engine.maths.rect import Rect
from engine.maths.vector import Vector2
from engine.objects.game_object import GameObject
from engine.objects.world import World

INDENT, LINE = 14, 18


class HierarchyPanel:
    def __init__(self) -> None:
        self._selected: ref[GameObject] | None = None
        self._path: list[str] = []
        """The names that lead to it, by which it is found again after a restart."""
        self._unfolded: WeakSet[GameObject] = WeakSet()
        self._scrolled, self._search, self._reveals = Vector2.zero, "", False

    @property
    def selected(self) -> GameObject | None:
        owner = self._selected and self._selected()
        if self._selected and not (owner and owner.home_world is World.current()):
            twins = (each for each in World.current().objects() if each.name == self._path[0])
            self.select(owner := next((each for each in twins if _path_of(each) == self._path), None))
        return owner or None

    def select(self, owner: GameObject | None) -> None:
        self._selected, self._reveals = ref(owner) if owner else None, True
        if owner:
            self._path = _path_of(owner)
            self._unfolded.update(ancestors(owner))

    def draw(self, rect: Rect) -> None:
        box = Rect(rect.x + MARGIN, rect.y + 2 * GAP, rect.width - 2 * MARGIN, ROW)
        GUI.SetNextControlName("Search")
        self._search = GUI.TextField(box, self._search, fontSize=FONT_SIZE)
        if not self._search:
            label(inset(box, theme.FIELD_SIDE + 2, 0), "Search by name", "#6c7380")
        view, selected = Rect.MinMaxRect(rect.x, box.yMax + GAP, rect.xMax, rect.yMax), self.selected
        rows = list(self._rows())
        if self._reveals:
            top = next((at * LINE for at, (owner, _) in enumerate(rows) if owner is selected), self._scrolled.y)
            self._scrolled = Vector2(0, min(max(self._scrolled.y, top + LINE - view.height), top))
            self._reveals = False
        self._scrolled = GUI.BeginScrollView(view, self._scrolled, (0, 0, 1, len(rows) * LINE))
        first = max(int(self._scrolled.y // LINE), 0)
        for at, (owner, depth) in enumerate(rows[first : first + int(view.height // LINE) + 2], first):
            self._draw_row(Rect(MARGIN, at * LINE, view.width - MARGIN - BAR, LINE), owner, depth, owner is selected)
        GUI.EndScrollView()

    def _rows(self) -> Iterator[tuple[GameObject, int]]:
        if wanted := self._search.strip().casefold():
            yield from ((each, 0) for each in World.current().objects() if wanted in str(each.name).casefold())
            return
        waiting, unfolded = [(root, 0) for root in reversed(World.current().roots)], set(self._unfolded)
        while waiting:
            transform, depth = waiting.pop()
            yield (owner := transform.gameObject), depth
            if owner in unfolded:
                waiting += [(child, depth + 1) for child in reversed(transform.child_list)]

    def _draw_row(self, rect: Rect, owner: GameObject, depth: int, is_selected: bool) -> None:
        if (touch := handle(rect, f"Object {owner.name}")).clicked:
            self.select(owner)
        if is_selected or touch.hovered:
            GUI.DrawRect(rect, theme.CHOSEN if is_selected else HEADING, borderRadius=4)
        fold, words = cut(cut(rect, min(depth * INDENT, rect.width / 2))[1], INDENT)
        if owner.transform.child_list and not self._search:
            arrow(fold, points_down=owner in self._unfolded)
            if handle(fold, f"Unfold {owner.name}").clicked:
                self._unfolded ^= WeakSet([owner])
        label(words, str(owner.name), theme.TEXT if owner.activeInHierarchy else DIM)


def ancestors(owner: GameObject) -> Iterator[GameObject]:
    while parent := owner.transform.parent:
        yield (owner := parent.gameObject)


def _path_of(owner: GameObject) -> list[str]:
    return [each.name for each in (owner, *ancestors(owner))]
