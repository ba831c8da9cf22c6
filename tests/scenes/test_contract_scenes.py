import pytest

from engine.cli import main


def test_lifecycle_prints_its_reference(test_data, capsys):
    assert main([str(test_data / "contract/lifecycle.yaml"), "--headless", "--frames", "2"]) == 0
    assert capsys.readouterr() == ((test_data / "contract/lifecycle.txt").read_text(), "")


def test_command_buffer(test_data, assert_matches_onnxruntime):
    assert_matches_onnxruntime(test_data / "contract/command_buffer.yaml", test_data / "contract/emboss-rgba.onnx")


@pytest.mark.exhaustive
def test_stylize(test_data, assert_matches_onnxruntime):
    assert_matches_onnxruntime(test_data / "contract/stylize.yaml", test_data / "models/style-ingame.onnx", peak=255)


def test_tensor_tour(test_data, capsys):
    assert main([str(test_data / "contract/tensor_tour.yaml"), "--headless", "--frames", "20"]) == 0
    assert capsys.readouterr() == ("tour complete\n", "")
