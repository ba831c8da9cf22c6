from engine import MonoBehaviour, Time, Vector3


class Spin(MonoBehaviour):
    """Turns its object about its own axes. With a camera as its child, that is an orbit."""

    degreesPerSecond: Vector3 = Vector3(0, 45, 0)

    def Update(self) -> None:
        self.transform.Rotate(self.degreesPerSecond, self.degreesPerSecond.magnitude * Time.deltaTime)
