"""The scripting host. Each public name is imported on first use, so that `sentis` alone loads none of it."""

from importlib import import_module
from typing import TYPE_CHECKING

_NAMES_BY_MODULE = {
    "awaitable": ["Awaitable"],
    "graphics.buffers": ["ComputeBuffer"],
    "graphics.commands": ["CommandBuffer", "Graphics"],
    "graphics.compute_shader": ["ComputeShader"],
    "graphics.textures": [
        "FilterMode",
        "RenderTexture",
        "RenderTextureFormat",
        "Texture",
        "Texture2D",
        "TextureFormat",
    ],
    "jobs": ["IJob", "IJobParallelFor", "JobHandle"],
    "maths.color": ["Color"],
    "maths.quaternion": ["Quaternion"],
    "maths.rect": ["Rect"],
    "maths.vector": ["Vector2", "Vector3"],
    "objects.component": ["Component", "MonoBehaviour"],
    "objects.coroutines": ["Coroutine"],
    "objects.game_object": ["GameObject"],
    "objects.transform": ["Space", "Transform"],
    "objects.waits": [
        "WaitForEndOfFrame",
        "WaitForFixedUpdate",
        "WaitForSeconds",
        "WaitForSecondsRealtime",
        "WaitUntil",
        "WaitWhile",
    ],
    "rendering.components": ["Atmosphere", "Camera", "Light", "MeshRenderer"],
    "rendering.mesh": ["Mesh"],
    "rendering.primitives": ["PrimitiveType"],
    "services": ["Application", "Debug", "Time"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if TYPE_CHECKING:
    from engine.awaitable import Awaitable as Awaitable
    from engine.graphics.buffers import ComputeBuffer as ComputeBuffer
    from engine.graphics.commands import CommandBuffer as CommandBuffer
    from engine.graphics.commands import Graphics as Graphics
    from engine.graphics.compute_shader import ComputeShader as ComputeShader
    from engine.graphics.textures import FilterMode as FilterMode
    from engine.graphics.textures import RenderTexture as RenderTexture
    from engine.graphics.textures import RenderTextureFormat as RenderTextureFormat
    from engine.graphics.textures import Texture as Texture
    from engine.graphics.textures import Texture2D as Texture2D
    from engine.graphics.textures import TextureFormat as TextureFormat
    from engine.jobs import IJob as IJob
    from engine.jobs import IJobParallelFor as IJobParallelFor
    from engine.jobs import JobHandle as JobHandle
    from engine.maths.color import Color as Color
    from engine.maths.quaternion import Quaternion as Quaternion
    from engine.maths.rect import Rect as Rect
    from engine.maths.vector import Vector2 as Vector2
    from engine.maths.vector import Vector3 as Vector3
    from engine.objects.component import Component as Component
    from engine.objects.component import MonoBehaviour as MonoBehaviour
    from engine.objects.coroutines import Coroutine as Coroutine
    from engine.objects.game_object import GameObject as GameObject
    from engine.objects.transform import Space as Space
    from engine.objects.transform import Transform as Transform
    from engine.objects.waits import WaitForEndOfFrame as WaitForEndOfFrame
    from engine.objects.waits import WaitForFixedUpdate as WaitForFixedUpdate
    from engine.objects.waits import WaitForSeconds as WaitForSeconds
    from engine.objects.waits import WaitForSecondsRealtime as WaitForSecondsRealtime
    from engine.objects.waits import WaitUntil as WaitUntil
    from engine.objects.waits import WaitWhile as WaitWhile
    from engine.rendering.components import Atmosphere as Atmosphere
    from engine.rendering.components import Camera as Camera
    from engine.rendering.components import Light as Light
    from engine.rendering.components import MeshRenderer as MeshRenderer
    from engine.rendering.mesh import Mesh as Mesh
    from engine.rendering.primitives import PrimitiveType as PrimitiveType
    from engine.services import Application as Application
    from engine.services import Debug as Debug
    from engine.services import Time as Time
else:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'engine' has no attribute {name!r}")
        return getattr(import_module(f"engine.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
