"""Draws what one camera sees: its background, then the world under its lights."""

import math
from collections.abc import Sequence

from engine.graphics.blit import blit
from engine.graphics.instances import BufferInstances
from engine.graphics.mesh_drawing import Shading, draw_batches
from engine.graphics.mesh_shaders import MOST_LAMPS
from engine.graphics.surface import Surface
from engine.maths.vector import Vector3
from engine.objects.world import World
from engine.rendering.batches import gather_batches
from engine.rendering.camera import Camera, CameraClearFlags
from engine.rendering.components import Atmosphere, Light, LightType

SPOT_CORE = 0.75
"""The share of a spot light's angle that gets its full light."""
EVERY_DIRECTION = (-3.0, -2.0)
"""Every cosine is above both."""


def draw_view(world: World, camera: Camera, queued: Sequence[BufferInstances], target: Surface) -> None:
    if camera.clearFlags is CameraClearFlags.SolidColor:
        target.clear(tuple(camera.backgroundColor))
    elif camera.clearFlags is CameraClearFlags.Depth:
        target.clear_depth()
    if texture := camera.backgroundTexture:
        picture = texture.gpu_surface()
        blit(picture, target, texture.filterMode, _fitted(picture, target, camera.backgroundFit))
    if batches := gather_batches(world, queued, camera.transform.forward):
        draw_batches(target, _shading(world, camera), batches)


def _fitted(picture: Surface, target: Surface, fit: str) -> tuple[int, int, int, int] | None:
    if fit == "Stretch":
        return None
    scale = (max if fit == "Crop" else min)(target.width / picture.width, target.height / picture.height)
    width, height = round(picture.width * scale), round(picture.height * scale)
    return (target.width - width) // 2, (target.height - height) // 2, width, height


def _shading(world: World, camera: Camera) -> Shading:
    air = next(iter(world.running(Atmosphere)), Atmosphere)
    eye, lights = camera.transform.position, world.running(Light)
    suns = [light for light in lights if light.type is LightType.Directional]
    lamps = [light for light in lights if light.type is not LightType.Directional and light.range > 0]
    lamps.sort(key=lambda lamp: Vector3.Distance(lamp.transform.position, eye) - lamp.range)
    return Shading(
        world_to_clip=camera.world_to_clip(),
        eye=tuple(eye),
        ambient=tuple(air.ambientLight)[:3],
        to_suns=[tuple(-sun.transform.forward) for sun in suns],
        sun_colors=[_glow(sun) for sun in suns],
        lamps=[_lamp(lamp) for lamp in lamps[:MOST_LAMPS]],
        fog_color=tuple(air.fogColor)[:3],
        fog_start=air.fogStartDistance,
        fog_density=air.fogDensity,
        mist_density=air.mistDensity,
        mist_height=air.mistHeight,
    )


def _glow(light: Light) -> tuple[float, ...]:
    return tuple(light.color * light.intensity)[:3]


def _lamp(light: Light) -> tuple[float, ...]:
    half = math.radians(light.spotAngle) / 2
    edge, core = (math.cos(half), math.cos(half * SPOT_CORE)) if light.type is LightType.Spot else EVERY_DIRECTION
    return (*light.transform.position, light.range, *light.transform.forward, edge, *_glow(light), core)
