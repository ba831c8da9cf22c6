from engine import GUI, Input, MonoBehaviour, Screen, Vector3


class DragToTurn(MonoBehaviour):
    """Turns its object as the mouse drags. With a camera as its child, that is an orbit."""

    pitchRange: tuple[float, float] = (-85, 85)

    def Start(self) -> None:
        self._mouse, self._dragging = Input.mousePosition, False

    def Update(self) -> None:
        drag, self._mouse = (Input.mousePosition - self._mouse) * (120 / Screen.height), Input.mousePosition
        if Input.GetMouseButtonDown(0):
            self._dragging = not GUI.isMouseOverControl
        elif self._dragging and Input.GetMouseButton(0):
            pitch, yaw, _ = self.transform.localEulerAngles
            lowest, highest = self.pitchRange
            pitch = min(max((pitch + 180) % 360 - 180 - drag.y, lowest), highest)
            self.transform.localEulerAngles = Vector3(pitch, yaw + drag.x, 0)
