"""Teach a fish to circle a moving lure, by following the gradient of its score back through a simulated swim."""

import torch
from torch import Tensor, nn

from tools.training.recipe import begin, export, fit

# The physics of the Accelerate action of AgentPolicy, with the strength and drag that scenes/agents.yaml gives it.
STEP, STRENGTH, DRAG = 0.02, 14.0, 1.0
DECISION_PERIOD = 3


class Koi(nn.Module):
    """Observes velocity (2), the direction (2) and distance (1) to the lure, and its wanted radius and speed (2)."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(7, 48), nn.Tanh(), nn.Linear(48, 48), nn.Tanh(), nn.Linear(48, 2))

    def forward(self, observations: Tensor) -> Tensor:
        return torch.tanh(self.layers(observations * torch.tensor([0.3, 0.3, 1, 1, 0.3, 0.3, 0.3])))


def swim(policy: nn.Module, fish: int, decisions: int) -> tuple[Tensor, Tensor, Tensor]:
    """Return each decision's error in radius, error in speed round the lure, and effort, as [decisions, fish]."""
    offset = torch.randn(fish, 2) * (0.5 + 8 * torch.rand(fish, 1) ** 2)
    velocity, drift = 2.5 * torch.randn(fish, 2), 0.5 * torch.randn(fish, 2)
    radius = 0.6 + 8 * torch.rand(fish, 1) ** 2
    speed = (1 + 3 * torch.rand(fish, 1)).minimum(2.4 * radius.sqrt()) * torch.randn(fish, 1).sign()
    record = []
    for _ in range(decisions):
        distance = offset.norm(dim=1, keepdim=True)
        direction = offset / distance.clamp(min=0.05)
        action = policy(torch.cat([velocity, direction, distance, radius, speed], 1))
        clockwise = direction[:, :1] * velocity[:, 1:] - direction[:, 1:] * velocity[:, :1]
        record.append(torch.cat([distance - radius, clockwise - speed, action.norm(dim=1, keepdim=True)], 1))
        for _ in range(DECISION_PERIOD):
            velocity = (velocity + action * (STRENGTH * STEP)) / (1 + DRAG * STEP)
            offset = offset + (drift - velocity) * STEP
    return torch.stack(record).unbind(2)


def cost(policy: nn.Module) -> Tensor:
    off_ring, off_pace, effort = swim(policy, 192, 32)
    return (1.6 * (off_ring**2 + 0.3).sqrt() + (off_pace**2 + 0.3).sqrt() + 0.8 * effort**2).mean()


@torch.no_grad()
def report(name: str, policy: nn.Module) -> None:
    """Score swims of 18 seconds, nine times as long as those in training, once the fish have had 6 to arrive."""
    off_ring, off_pace, _ = (errors[100:].abs().mean() for errors in swim(policy, 2000, 300))
    print(f"held-out swims, {name}: {off_ring:.2f} units off the ring, {off_pace:.2f} units a second off the pace")


def main() -> None:
    options = begin("koi", __doc__, steps=1500)
    policy = Koi()
    report("untrained", policy)
    fit(policy, lambda: cost(policy), options.steps, rate=0.01)
    report("trained", policy)
    samples = [(3 * torch.randn(fish, 7),) for fish in (5, 1, 600)]
    export(policy, options.output, {"observations": {0: "agents"}, "actions": {0: "agents"}}, samples)


if __name__ == "__main__":
    main()
