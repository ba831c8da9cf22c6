from engine import GUI, Color, MonoBehaviour, Rect, Screen, TextAnchor

TITLE_SIZE, HINT_SIZE = 13, 12
PLATE, EDGE, HINT = Color(0.04, 0.05, 0.08, 0.78), Color(1, 1, 1, 0.14), Color(0.7, 0.75, 0.83)
MARGIN, PADDING, LINE = 10, 13, 17


def gallery_scale() -> float:
    """The GUI.scale at which a layout made for 640 by 360 suits the screen, and stays readable."""
    return max(min(Screen.width / 640, Screen.height / 360), 0.9)


class Caption(MonoBehaviour):
    """A line along the bottom that says what a scene shows, and what its keys and mouse do."""

    title: str
    hint: str = ""

    def OnGUI(self) -> None:
        GUI.scale = gallery_scale()
        across, down = Screen.width / GUI.scale, Screen.height / GUI.scale
        room = across - 2 * (MARGIN + PADDING)
        title, hint = GUI.CalcSize(self.title, fontSize=TITLE_SIZE), GUI.CalcSize(self.hint, fontSize=HINT_SIZE)
        if title.x > room or down < 8 * LINE:
            return  # It would hide the scene.

        gap = PADDING if self.hint else 0
        one_line = title.x + gap + hint.x <= room
        if one_line:
            width, height = title.x + gap + hint.x, LINE + 8.0
        else:
            hint = GUI.CalcSize(self.hint, fontSize=HINT_SIZE, width=room)
            width, height = max(title.x, hint.x), LINE + hint.y + 10
        left, top = (across - width) / 2, down - MARGIN - height

        plate = Rect(left - PADDING, top, width + 2 * PADDING, height)
        GUI.DrawRect(plate, PLATE, borderRadius=12.5)
        GUI.DrawRect(plate, EDGE, borderRadius=12.5, borderWidth=1)
        line = Rect(left, top + 4, width, LINE)
        if one_line:
            GUI.Label(line, self.title, fontSize=TITLE_SIZE, anchor=TextAnchor.MiddleLeft)
            GUI.Label(line, self.hint, fontSize=HINT_SIZE, color=HINT, anchor=TextAnchor.MiddleRight)
        else:
            GUI.Label(line, self.title, fontSize=TITLE_SIZE, anchor=TextAnchor.MiddleCenter)
            below = Rect(MARGIN + PADDING, line.yMax, room, hint.y)
            GUI.Label(below, self.hint, fontSize=HINT_SIZE, color=HINT, anchor=TextAnchor.UpperCenter, wordWrap=True)
