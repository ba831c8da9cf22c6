"""What to say of a name that `engine` or `sentis` does not have."""

import sys
from opcode import opname
from types import FrameType

from engine.base.errors import suggest
from engine.base.exports import PACKAGES, exports_of

_SUBSTITUTES = {
    "Animation AnimationClip Animator RuntimeAnimatorController": "Move the transforms in Update or in a coroutine.",
    "AnimationCurve": "Use Mathf.SmoothStep, numpy.interp or a function of your own.",
    "Gradient": "Use Color.Lerp.",
    "Button Canvas CanvasGroup CanvasScaler Dropdown EventSystem Image InputField RawImage RectTransform ScrollRect "
    "Slider TMP_InputField Toggle UIDocument": "Draw controls with GUI or GUILayout, in a script's OnGUI.",
    "Text TextMeshPro TextMeshProUGUI TMP_Text": "Use GUI.Label in OnGUI, or a TextMesh for text in the world.",
    "GUIContent GUISkin GUIStyle": "Give a control its text, and keywords such as `fontSize` and `font`.",
    "GUILayoutUtility": "Use GUI.CalcSize, and place the control with a Rect.",
    "Event EventType": "Read the keys and the mouse with Input. GUI.submitted tells of Return in a text field.",
    "Font": "Give `font` the path of a .ttf or .otf file.",
    "BoxCollider2D CapsuleCollider2D CircleCollider2D Collider2D Collision2D ForceMode2D Physics2D PolygonCollider2D "
    "RaycastHit2D Rigidbody2D": "Use the 3-D colliders, Physics and a Rigidbody whose constraints keep it in a plane.",
    "CharacterController": "Use a CapsuleCollider and a Rigidbody.",
    "CharacterJoint ConfigurableJoint ConstantForce FixedJoint HingeJoint SpringJoint WheelCollider": (
        "Call Rigidbody.AddForce in FixedUpdate, or give the parts one parent."
    ),
    "PhysicMaterial": "It has Unity 6's name, PhysicsMaterial.",
    "NavMesh NavMeshAgent": "Find the way in your own script, and follow it with Vector3.MoveTowards.",
    "ParticleSystem": "Instantiate a prefab for each particle, or draw many with Graphics.DrawMeshInstanced.",
    "TrailRenderer": "Use a LineRenderer.",
    "Gizmos": "Use Debug.DrawLine.",
    "MeshFilter Renderer SkinnedMeshRenderer": "Use a MeshRenderer, whose field `mesh` holds the mesh.",
    "Terrain Tilemap": "Build a Mesh, or Instantiate a prefab for each tile.",
    "Sprite": "Give a SpriteRenderer's `texture` a Texture2D.",
    "Shader": "A Material takes a GLSL file.",
    "RenderSettings Skybox": "Use an Atmosphere for ambient light and fog, and Camera.backgroundTexture for a sky.",
    "VideoClip VideoPlayer": "Use a VideoTexture.",
    "AudioMixer": "Set the volume of each AudioSource.",
    "Gamepad InputAction InputSystem Keyboard Mouse PlayerInput Touch": "Read the keys and the mouse with Input.",
    "Vector2Int Vector3Int": "Use a tuple of ints.",
    "Matrix4x4 NativeArray Vector4": "Use a NumPy array.",
    "Color32 ColorUtility": 'Use Color, whose parts run from 0 to 1. A built-in component also takes "#ff8800".',
    "Addressables AssetBundle Resources TextAsset": "Give a field the asset's type, or call Load, as in Prefab.Load.",
    "Header HideInInspector SerializeField Tooltip": "An annotated class attribute is a field. It needs no more.",
    "RequireComponent": "Call AddComponent in Awake.",
    "ScriptableObject": "Use a dataclass with a classmethod Load(path). A field of that class then takes a path.",
    "JsonUtility": "Use Python's json module.",
    "UnityAction UnityEvent": "Keep a list of functions, and call each.",
    "IEnumerator": "A coroutine is a generator, which you may annotate as Iterator[Any].",
    "Behaviour": "Derive from MonoBehaviour.",
    "IBackend Ops": "Build a model with Functional, and run it with a Worker.",
    "CustomLayer": "Use CustomOperator.",
    "SymbolicTensorShape": "Use DynamicTensorShape.",
    "WorkerConfiguration": "Call Worker(model, backend).",
}
SUBSTITUTES = {name: advice for names, advice in _SUBSTITUTES.items() for name in names.split()}


def substitute_for(name: str) -> str:
    """Empty unless it is a name of Unity's that we lack."""
    return f"Unity's {name} has no counterpart here. {SUBSTITUTES[name]}" if name in SUBSTITUTES else ""


def refusal(package: str, name: str, asker: FrameType) -> Exception:
    """For a package's __getattr__. `from package import name` would drop the message of an AttributeError."""
    if name.startswith("_") or f"{package}.{name}" in sys.modules:  # Python's own probes, and circular imports.
        return AttributeError(f"module {package!r} has no attribute {name!r}")
    if opname[asker.f_code.co_code[asker.f_lasti]] == "IMPORT_FROM":
        return ImportError(f"cannot import name {name!r} from {package!r}. {_advice(package, name)}", name=package)
    # With no `name`, Python does not add a guess of its own.
    return AttributeError(f"module {package!r} has no attribute {name!r}. {_advice(package, name)}", name="")


def _advice(package: str, name: str) -> str:
    for other in PACKAGES:
        if name in exports_of(other):
            return f"Write `from {other} import {name}`."
    return substitute_for(name) or suggest(name, exports_of(package), f"docs/api-{package}.md lists every name.")
