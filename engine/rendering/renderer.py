"""Draws a frame: each camera's view, then its chain of image effects."""

import math
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from engine.errors import GraphicsError
from engine.graphics.commands import Graphics
from engine.graphics.device import device
from engine.graphics.meshes import Shading, instance_rows, lit_pass
from engine.graphics.textures import RenderTexture
from engine.maths.quaternion import Quaternion
from engine.objects.world import World
from engine.rendering.components import Atmosphere, Camera, Light, MeshRenderer
from engine.rendering.mesh import Mesh
from engine.rendering.primitives import PrimitiveType, primitive_mesh

DEPTH_BITS = 24


class Renderer:
    """Its textures get their memory on first use, so a scene with no camera needs no driver."""

    def __init__(self, width: int, height: int) -> None:
        self.screen = RenderTexture(width, height, DEPTH_BITS)
        self._between_effects = RenderTexture(width, height, DEPTH_BITS), RenderTexture(width, height)

    def resize(self, width: int, height: int) -> None:
        """`screen` stays the same object, so scripts and command buffers that hold it follow."""
        for texture in (self.screen, *self._between_effects):
            texture._resize(width, height)

    def require_driver(self, world: World) -> None:
        """Says that a camera has no driver before a script's worker falls back to a CPU that could not help."""
        cameras = (
            camera for owner in world.objects() if owner.activeInHierarchy for camera in owner.GetComponents(Camera)
        )
        if any(camera.enabled for camera in cameras):
            device()

    def draw(self, world: World) -> None:
        for camera in world.running(Camera):
            lifecycles = (component._lifecycle for component in camera.gameObject._components)
            effects = [each for each in lifecycles if each.running and each.started and each.method("OnRenderImage")]
            targets = [*(self._between_effects[index % 2] for index in range(len(effects))), self.screen]
            try:
                _draw_view(world, camera, targets[0])
            except GraphicsError:
                raise
            except Exception as error:  # A script left something that cannot be drawn, which must not close a window.
                world.failures.report(error, f"the {camera!r}")
            for effect, source, destination in zip(effects, targets, targets[1:], strict=False):
                if not (effect.running and effect.call("OnRenderImage", source, destination)):
                    Graphics.Blit(source, destination)

    def release(self) -> None:
        for texture in (self.screen, *self._between_effects):
            texture.Release()


def _draw_view(world: World, camera: Camera, target: RenderTexture) -> None:
    target._surface().clear(tuple(camera.backgroundColor))
    if camera.backgroundTexture is not None:
        Graphics.Blit(camera.backgroundTexture, target)
    batches: defaultdict[PrimitiveType | Mesh, list[MeshRenderer]] = defaultdict(list)
    for renderer in world.running(MeshRenderer):
        batches[renderer.mesh].append(renderer)
    if not batches:
        return
    with lit_pass(target._surface(), _shading(world, camera, target.width / target.height)):
        for shape, renderers in batches.items():
            mesh = shape if isinstance(shape, Mesh) else primitive_mesh(shape)
            matrices = [each.transform._matrix() for each in renderers]
            looks = [(each.color.r, each.color.g, each.color.b, each.unlit) for each in renderers]
            mesh._buffers.draw(instance_rows(matrices, looks))


def _shading(world: World, camera: Camera, aspect: float) -> Shading:
    air = next(iter(world.running(Atmosphere)), Atmosphere)
    lights = world.running(Light)
    return Shading(
        world_to_clip=_projection(camera, aspect) @ _view(camera),
        eye=tuple(camera.transform.position),
        ambient=tuple(air.ambientLight)[:3],
        to_lights=[tuple(-light.transform.forward) for light in lights],
        light_colors=[tuple(light.color * light.intensity)[:3] for light in lights],
        fog_color=tuple(air.fogColor)[:3],
        fog_start=air.fogStartDistance,
        fog_density=air.fogDensity,
        mist_density=air.mistDensity,
        mist_height=air.mistHeight,
    )


def _view(camera: Camera) -> NDArray[np.float64]:
    """As in Unity, a camera's scale does not change what it sees."""
    view = np.eye(4)
    view[:3, :3] = camera.transform.rotation._axes()
    view[:3, 3] = Quaternion.Inverse(camera.transform.rotation) * -camera.transform.position
    return view


def _projection(camera: Camera, aspect: float) -> NDArray[np.float64]:
    near, far = camera.nearClipPlane, camera.farClipPlane
    camera._check_lens()
    zoom = 1 / math.tan(math.radians(camera.fieldOfView) / 2)
    depth = (0, 0, (far + near) / (far - near), -2 * far * near / (far - near))
    return np.array([(zoom / aspect, 0, 0, 0), (0, zoom, 0, 0), depth, (0, 0, 1, 0)])
