import math
import random

from behaviours.agent import Agent
from engine import Camera, Input, Instantiate, KeyCode, MonoBehaviour, Prefab, Time, Transform, Vector3


class School(MonoBehaviour):
    """Makes the fish, and tells each what it wants: a distance from the lure and a speed round it.

    How to get there is up to the network, which the AgentPolicy beside this runs.
    """

    fish: Prefab
    lure: Transform
    camera: Camera
    count: int = 300

    def Start(self) -> None:
        Time.fixedDeltaTime = 1 / 60  # A step to a frame, so that they glide.
        self._wishes = dict(self._hatch() for _ in range(self.count))
        self._way_round, self._mouse = 1, Input.mousePosition
        self._tell_fish()

    def Update(self) -> None:
        if Input.mousePosition != self._mouse:
            self._mouse = Input.mousePosition
            x, _, z = self.camera.ScreenToWorldPoint(self._mouse)
            self.lure.position = Vector3(x, self.lure.position.y, z)
        if Input.GetKeyDown(KeyCode.Space):
            self._way_round *= -1
        if Input.anyKeyDown or Input.GetMouseButtonUp(0):
            self._tell_fish()

    def _tell_fish(self) -> None:
        wary = Input.GetMouseButton(0)
        for agent, (radius, speed) in self._wishes.items():
            agent.constants = [4 + radius * 0.4, 4.0 * self._way_round] if wary else [radius, speed * self._way_round]

    def _hatch(self) -> tuple[Agent, tuple[float, float]]:
        radius, turn = 0.9 + 4.3 * random.random() ** 0.75, random.uniform(0, math.tau)
        speed = random.uniform(1, 1.5) * math.sqrt(radius)
        outwards = Vector3(math.sin(turn), 0, math.cos(turn))
        fish = Instantiate(self.fish, self.transform)
        fish.transform.localPosition = outwards * radius + Vector3.down * random.random()
        (agent,) = fish.GetComponents(Agent)
        agent.velocity = Vector3.Cross(Vector3.up, outwards) * speed
        return agent, (radius, speed)
