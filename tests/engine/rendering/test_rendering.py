import numpy as np
import pytest
from PIL import Image

from engine import (
    Atmosphere,
    Camera,
    Color,
    GameObject,
    Graphics,
    Light,
    LightType,
    Mesh,
    MeshRenderer,
    MonoBehaviour,
    Texture2D,
    Vector3,
)
from engine import PrimitiveType as Shape
from engine.graphics.gl import GL

# Ten units from a narrow camera, one unit at the origin covers 16 pixels.
STUDIO = """
window: {width: 96, height: 64}
objects:
  - {name: Camera, position: [0, 0, -10], components: [Camera: {backgroundColor: blue, fieldOfView: 22.62}]}
  - {name: Light, components: [Light, Atmosphere: {ambientLight: black}]}
"""
BLUE = [0, 0, 255]


@pytest.fixture
def look(play):
    player = play(STUDIO, frames=0)

    def look():
        player.step()
        return player.screenshot()[..., :3].astype(int)

    return look


def add(mesh, position=(0, 0, 0), **fields):
    thing = GameObject()
    thing.AddComponent(MeshRenderer, mesh=mesh, **fields)
    thing.transform.position = position
    return thing.transform


def setting(kind):
    return GameObject.Find("Camera" if kind is Camera else "Light").GetComponent(kind)


def test_x_is_right_y_is_up_and_z_is_away(look):
    add(Shape.Quad, (2, 1, 0), color=Color.red)
    add(Shape.Quad, (2, 1, 0.1), color=Color.green)
    rows, columns = np.nonzero(look()[..., 0])
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (8, 23, 72, 87)


def test_turning_the_camera_right_shows_what_is_along_x(look):
    add(Shape.Sphere, (10, 0, -10), color=Color.red, unlit=True)
    setting(Camera).transform.Rotate(0, 90, 0)
    assert look()[32, 48].tolist() == [255, 0, 0]


@pytest.mark.parametrize(
    ("shape", "area"),
    [
        (Shape.Quad, 1),
        (Shape.Cube, 1.1),
        (Shape.Sphere, 0.79),
        (Shape.Cylinder, 2.07),
        (Shape.Capsule, 1.79),
        (Shape.Cone, 0.52),
    ],
)
def test_primitives_have_their_size_and_face_outwards(look, shape, area):
    add(shape)
    picture = look()
    assert (picture != BLUE).any(axis=2).sum() / 16**2 == pytest.approx(area, rel=0.15)
    assert picture[32, 48, 0] > 200


def test_a_plane_is_seen_from_above_only(look):
    plane = add(Shape.Plane, (0, -1, 0))
    assert look()[50, 48].tolist() != BLUE
    plane.position = (0, 1, 0)
    assert (look() == BLUE).all()


def test_lights_add_to_the_ambient_by_the_cosine_of_their_angle(look):
    add(Shape.Cube, color=Color(1, 1, 0.5))
    setting(Atmosphere).ambientLight = Color(0.2, 0.2, 0.2)
    setting(Light).transform.eulerAngles = (0, 60, 0)
    GameObject().AddComponent(Light, color=Color.red, intensity=0.1)
    np.testing.assert_allclose(look()[32, 48], np.multiply([0.8, 0.7, 0.35], 255), atol=1)


@pytest.mark.parametrize("scale", [(2, 2, 2), (-2, 2, 2)])
def test_a_light_that_shines_along_x_lights_the_left_even_in_a_mirror(look, scale):
    add(Shape.Sphere).localScale = scale
    setting(Light).transform.eulerAngles = (0, 80, 0)
    row = look()[32, :, 0]
    assert row[36] > 180
    assert row[60] == 0


def test_normals_stay_upright_under_uneven_scale(look):
    stretched = GameObject().transform
    stretched.localScale = (1, 1, 3**0.5)
    slanted = add(Shape.Quad)
    slanted.eulerAngles = (0, 45, 0)
    slanted.SetParent(stretched, worldPositionStays=False)
    assert look()[32, 48, 0] == pytest.approx(127.5, abs=1)


def test_a_point_light_fades_over_its_range_and_a_spot_keeps_to_its_cone(look):
    add(Shape.Quad).localScale = (6, 4, 1)
    lamp = setting(Light)
    lamp.type, lamp.range, lamp.transform.position = LightType.Point, 2, (0, 0, -1)
    row = look()[32, :, 0]
    assert row[48] == pytest.approx(255 * (1 - 1 / 4) ** 2, abs=1)
    assert row[64] == pytest.approx(255 * (1 - 2 / 4) ** 2 / 2**0.5, abs=4)
    assert row[78] == 0
    lamp.type, lamp.spotAngle = LightType.Spot, 60
    spot = look()[32, :, 0]
    assert spot[52] == row[52]
    assert row[58] > spot[58] == 0


def test_fog_hides_what_is_far_unless_it_is_unlit(look):
    renderer = add(Shape.Quad).GetComponent(MeshRenderer)
    air = setting(Atmosphere)
    air.fogColor, air.fogStartDistance, air.fogDensity = Color.black, 5, 0.2
    assert look()[32, 48, 0] == pytest.approx(255 / np.e, abs=1)
    renderer.unlit = True
    assert look()[32, 48, 0] == 255


def test_clip_planes(look, capsys):
    add(Shape.Quad)
    for near, far, seen in [(9, 11, True), (11, 20, False), (1, 9, False)]:
        setting(Camera).nearClipPlane, setting(Camera).farClipPlane = near, far
        assert (look() != BLUE).any() == seen
    setting(Camera).nearClipPlane = 50
    look()
    assert "nearClipPlane < farClipPlane" in capsys.readouterr().err


def test_a_mesh_of_ones_own_is_clockwise_and_coloured(look):
    corners = [(-1, -1, 0), (0, 1, 0), (1, -1, 0)]
    add(Mesh(corners, [0, 1, 2], colors=[(0, 1, 0)] * 3))
    add(Mesh(corners, [2, 1, 0]), (0, 0, -1))
    assert look()[32, 48].tolist() == [0, 255, 0]
    with pytest.raises(ValueError, match="from 0 to 2"):
        Mesh(corners, [0, 1, 3])


def test_a_thousand_moving_cubes_take_one_draw(look, monkeypatch):
    cubes = [add(Shape.Cube, color=Color(index / 1000, 0, 0)) for index in range(1000)]
    counts = []
    monkeypatch.setattr(GL, "glDrawElementsInstanced", lambda *arguments: counts.append(arguments[-1]))
    for _ in range(2):
        for cube in cubes:
            cube.localPosition += Vector3.up
        look()
    assert counts == [1000, 1000]


def test_effects_run_in_order_past_disabled_and_failed_ones(look):
    seen = []

    class Paint(MonoBehaviour):
        red: int

        def OnRenderImage(self, source, destination):
            seen.append(source.GetPixelData()[0, 0, 0])
            paint = Texture2D(1, 1)
            paint.SetPixelData([[[self.red, 0, 0, 255]]])
            Graphics.Blit(paint, destination)

    camera = GameObject.Find("Camera")
    for red, enabled in [(10, True), (20, False), (30, True), (40, True), (-1, True)]:
        camera.AddComponent(Paint, red=red, enabled=enabled)
    GameObject.Find("Light").AddComponent(Paint, red=50)
    assert look()[0, 0].tolist() == [40, 0, 0]
    assert seen == [0, 10, 30, 40]


def test_a_background_texture_is_exact_at_its_own_size(write, play):
    pixels = np.random.default_rng(0).integers(0, 256, (3, 5, 4), np.uint8)
    Image.fromarray(pixels).save("noise.png")
    player = play("objects: [components: [Camera: {backgroundTexture: noise.png}]]", size=(5, 3))
    np.testing.assert_array_equal(player.screenshot(), pixels)
