"""The scripting host. Each public name is imported on first use, so that `sentis` alone loads none of it."""

from importlib import import_module
from typing import TYPE_CHECKING

_NAMES_BY_MODULE = {
    "frame.awaitable": ["Awaitable"],
    "graphics.buffers": ["ComputeBuffer"],
    "graphics.commands": ["CommandBuffer", "Graphics"],
    "graphics.compute_shader": ["ComputeShader"],
    "graphics.material": ["Material"],
    "graphics.textures": [
        "FilterMode",
        "RenderTexture",
        "RenderTextureFormat",
        "Texture",
        "Texture2D",
        "TextureFormat",
    ],
    "gui.gui": ["GUI", "ScaleMode", "TextAnchor"],
    "input.input": ["Input"],
    "input.keys": ["KeyCode"],
    "frame.jobs": ["IJob", "IJobParallelFor", "JobHandle"],
    "loading.prefabs": ["Prefab"],
    "loading.scene_manager": ["LoadSceneMode", "SceneManager"],
    "maths.color": ["Color"],
    "maths.quaternion": ["Quaternion"],
    "maths.rect": ["Rect"],
    "maths.vector": ["Vector2", "Vector3"],
    "media.video": ["VideoTexture"],
    "media.webcam": ["WebCamTexture"],
    "objects.component": ["Component", "MonoBehaviour"],
    "objects.coroutines": ["Coroutine"],
    "objects.game_object": ["GameObject"],
    "objects.transform": ["Space", "Transform"],
    "objects.unity_object": [
        "Destroy",
        "DestroyImmediate",
        "DontDestroyOnLoad",
        "FindObjectOfType",
        "FindObjectsByType",
        "Instantiate",
        "Object",
    ],
    "objects.waits": [
        "WaitForEndOfFrame",
        "WaitForFixedUpdate",
        "WaitForSeconds",
        "WaitForSecondsRealtime",
        "WaitUntil",
        "WaitWhile",
    ],
    "rendering.camera": ["Camera", "CameraClearFlags"],
    "rendering.components": ["Atmosphere", "Light", "LightType", "MeshRenderer"],
    "rendering.flat": ["SpriteRenderer", "TextMesh"],
    "graphics.mesh": ["Mesh"],
    "graphics.primitives": ["PrimitiveType"],
    "graphics.display": ["Screen"],
    "frame.services": ["Application", "Debug", "Time"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if TYPE_CHECKING:
    from engine.frame.awaitable import Awaitable as Awaitable
    from engine.frame.jobs import IJob as IJob
    from engine.frame.jobs import IJobParallelFor as IJobParallelFor
    from engine.frame.jobs import JobHandle as JobHandle
    from engine.frame.services import Application as Application
    from engine.frame.services import Debug as Debug
    from engine.frame.services import Time as Time
    from engine.graphics.buffers import ComputeBuffer as ComputeBuffer
    from engine.graphics.commands import CommandBuffer as CommandBuffer
    from engine.graphics.commands import Graphics as Graphics
    from engine.graphics.compute_shader import ComputeShader as ComputeShader
    from engine.graphics.display import Screen as Screen
    from engine.graphics.material import Material as Material
    from engine.graphics.mesh import Mesh as Mesh
    from engine.graphics.primitives import PrimitiveType as PrimitiveType
    from engine.graphics.textures import FilterMode as FilterMode
    from engine.graphics.textures import RenderTexture as RenderTexture
    from engine.graphics.textures import RenderTextureFormat as RenderTextureFormat
    from engine.graphics.textures import Texture as Texture
    from engine.graphics.textures import Texture2D as Texture2D
    from engine.graphics.textures import TextureFormat as TextureFormat
    from engine.gui.gui import GUI as GUI
    from engine.gui.gui import ScaleMode as ScaleMode
    from engine.gui.gui import TextAnchor as TextAnchor
    from engine.input.input import Input as Input
    from engine.input.keys import KeyCode as KeyCode
    from engine.loading.prefabs import Prefab as Prefab
    from engine.loading.scene_manager import LoadSceneMode as LoadSceneMode
    from engine.loading.scene_manager import SceneManager as SceneManager
    from engine.maths.color import Color as Color
    from engine.maths.quaternion import Quaternion as Quaternion
    from engine.maths.rect import Rect as Rect
    from engine.maths.vector import Vector2 as Vector2
    from engine.maths.vector import Vector3 as Vector3
    from engine.media.video import VideoTexture as VideoTexture
    from engine.media.webcam import WebCamTexture as WebCamTexture
    from engine.objects.component import Component as Component
    from engine.objects.component import MonoBehaviour as MonoBehaviour
    from engine.objects.coroutines import Coroutine as Coroutine
    from engine.objects.game_object import GameObject as GameObject
    from engine.objects.transform import Space as Space
    from engine.objects.transform import Transform as Transform
    from engine.objects.unity_object import Destroy as Destroy
    from engine.objects.unity_object import DestroyImmediate as DestroyImmediate
    from engine.objects.unity_object import DontDestroyOnLoad as DontDestroyOnLoad
    from engine.objects.unity_object import FindObjectOfType as FindObjectOfType
    from engine.objects.unity_object import FindObjectsByType as FindObjectsByType
    from engine.objects.unity_object import Instantiate as Instantiate
    from engine.objects.unity_object import Object as Object
    from engine.objects.waits import WaitForEndOfFrame as WaitForEndOfFrame
    from engine.objects.waits import WaitForFixedUpdate as WaitForFixedUpdate
    from engine.objects.waits import WaitForSeconds as WaitForSeconds
    from engine.objects.waits import WaitForSecondsRealtime as WaitForSecondsRealtime
    from engine.objects.waits import WaitUntil as WaitUntil
    from engine.objects.waits import WaitWhile as WaitWhile
    from engine.rendering.camera import Camera as Camera
    from engine.rendering.camera import CameraClearFlags as CameraClearFlags
    from engine.rendering.components import Atmosphere as Atmosphere
    from engine.rendering.components import Light as Light
    from engine.rendering.components import LightType as LightType
    from engine.rendering.components import MeshRenderer as MeshRenderer
    from engine.rendering.flat import SpriteRenderer as SpriteRenderer
    from engine.rendering.flat import TextMesh as TextMesh
else:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'engine' has no attribute {name!r}")
        return getattr(import_module(f"engine.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
