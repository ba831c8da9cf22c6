"""Stock behaviours whose fields are edited while they run."""

import onnx
import pytest

from engine.graphics import seam
from engine.loading.editing.fields import Field
from engine.loading.editing.tuning import Tuning, restart_advice
from engine.objects.attachment import lifecycle_of

COUNTER = """<ir_version: 10, opset_import: ["": 21]>
g (float[N, 2] seen, float[N, 1] before) => (float[N, 2] action, float[N, 1] after) <float one = {1}> {
    action = Identity(seen)  after = Add(before, one) }"""


def edit(stage, behaviour, name, value):
    tuning = Tuning(print)
    tuning.keep_up()
    tuning.edit(Field(lifecycle_of(behaviour), name), value)
    stage.player.step()
    return [str(error) for error in stage.player.frames.failures.errors]


def test_a_classifier_takes_new_labels_at_once_and_keeps_its_worker_for_a_new_count(stage):
    model = stage.giving(output=[[0.2, 0.3, 0.5]])
    classifier = stage.play("NeuralClassifier", model, backend="CPU", labels=["a", "b", "c"], showResults=False)
    edit(stage, classifier, "labels", ["x", "y", "z"])
    workers = list(seam.workers)
    edit(stage, classifier, "topCount", "1")
    assert [each.label for each in classifier.predictions] == ["z"]
    assert list(seam.workers) == workers and not restart_advice([Field(lifecycle_of(classifier), "topCount")])


def test_an_agent_policy_takes_a_new_backend_at_once(stage):
    edit(stage, stage.play("AgentPolicy", stage.model((1, 2), lambda seen: seen * 2)), "backend", "GPUPixel")
    assert list(seam.workers)[-1].backendType.name == "GPUPixel"


def test_a_neural_effect_takes_a_new_model_at_once(stage):
    same, black = stage.model((1, 3, 8, 8), lambda image: image * 1), stage.model((1, 3, 8, 8), lambda image: image * 0)
    stage.picture[:] = 255, 0, 0
    stage.play("NeuralEffect", same, backend="CPU", outputRange=[0, 1])
    assert stage.shown[0, 0, 0] == 255
    tuning, scene = Tuning(print), stage.folder / "scene.yaml"
    tuning.keep_up()
    scene.write_text(scene.read_text().replace(same.name, black.name))
    assert tuning.take_saved([scene])
    stage.player.step()
    assert stage.shown[0, 0, 0] == 0


@pytest.mark.parametrize(
    ("kind", "output", "name", "wrong", "right"),
    [
        ("NeuralClassifier", [[0.7, 0.3]], "topCount", "-1", "5"),
        ("NeuralDetector", [[2, 2, 20, 20, 0.9, 0]], "threshold", "2", "0.5"),
        ("NeuralMask", [[[[0.0, 1], [1, 0]]]], "outputRange", ["1", "1"], ["0", "1"]),
    ],
)
def test_a_wrong_value_is_refused_as_in_loading_and_can_be_mended(stage, kind, output, name, wrong, right):
    stage.picture = stage.picture.repeat(4, 0).repeat(4, 1)
    behaviour = stage.play(kind, stage.giving(output=output), backend="CPU", headless=False, recorded=True)
    working = stage.shown
    assert (working != stage.picture).any()
    (error,) = edit(stage, behaviour, name, wrong)
    assert error.startswith(name) and (stage.shown == stage.picture).all()
    edit(stage, behaviour, name, right)
    assert (stage.shown == working).all()


def test_a_value_that_was_wrong_from_the_start_can_be_mended(stage):
    model = stage.giving(output=[[0.7, 0.3]])
    behaviour = stage.start("NeuralClassifier", model, backend="CPU", topCount=0, headless=False, recorded=True)
    edit(stage, behaviour, "topCount", "1")
    assert [each.score for each in behaviour.predictions] == pytest.approx([0.7])


def test_agents_keep_their_memory_until_the_network_changes(stage):
    onnx.save(onnx.parser.parse_model(COUNTER), model := stage.folder / "counter.onnx")
    fields = {"observations": ["Position"], "continuousOutput": "action", "memory": {"before": "after"}}
    policy = stage.play("AgentPolicy", model, beside=["Agent"], decisionPeriod=1, **fields)
    agent = policy.GetComponent("Agent")
    for _ in range(10):
        stage.player.step()
    counted = agent.policy_memory.item()
    assert not edit(stage, policy, "strength", "2")
    assert agent.policy_memory.item() >= counted > 5
    assert not edit(stage, policy, "deterministic", "true")
    assert agent.policy_memory is None or agent.policy_memory.item() <= 2
