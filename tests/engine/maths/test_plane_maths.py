import numpy as np
import pytest

from engine import Color, Rect, Vector2, Vector3


def test_vector2_arithmetic():
    a = Vector2(3, 4)
    assert np.float32(2) * a - (1, 1) + Vector2.left == Vector2(4, 7)
    assert (a.magnitude, a.sqrMagnitude, a.normalized, str(-a)) == (5, 25, Vector2(0.6, 0.8), "(-3.00, -4.00)")
    assert Vector2.MoveTowards(Vector2.zero, a * 2, 5) == Vector2.Lerp(Vector2.zero, a, 7) == a
    assert Vector2.Perpendicular(Vector2.right) == Vector2.up
    assert (Vector2.Angle(Vector2.up, Vector2.right), Vector2.SignedAngle(Vector2.up, Vector2.right)) == (90, -90)
    with pytest.raises(AttributeError, match=r"Vector2\(old.x, value\)"):
        a.y = 1
    with pytest.raises(ValueError, match="longer"):
        a + Vector3.one


def test_rect():
    rect = Rect.MinMaxRect(1, 2, 5, 10)
    assert (rect, rect.center, rect.max) == (Rect(1, 2, 4, 8), Vector2(3, 6), Vector2(5, 10))
    assert [rect.Contains(point) for point in (rect.min, rect.max, Vector3(4, 9, 7))] == [True, False, True]
    assert [rect.Overlaps(Rect(x, 0, 3, 3)) for x in (4, 5, -2)] == [True, False, False]
    assert Rect.NormalizedToPoint(rect, (0.25, 2)) == Vector2(2, 10)
    assert Rect.PointToNormalized(rect, (2, 0)) == Vector2(0.25, 0)


def test_hues_wrap_round():
    assert [Color.HSVToRGB(hue, 1, 1) for hue in (0, 0.5, -0.5, 1)] == [Color.red, Color.cyan, Color.cyan, Color.red]
