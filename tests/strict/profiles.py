"""The machines that the strict driver can stand in for."""

from dataclasses import dataclass, field

LEAST_OF_3_3 = {
    "MAX_TEXTURE_SIZE": 1024,
    "MAX_RENDERBUFFER_SIZE": 1024,
    "MAX_SAMPLES": 4,
    "MAX_TEXTURE_IMAGE_UNITS": 16,
    "MAX_TEXTURE_BUFFER_SIZE": 65536,
    "MAX_UNIFORM_COMPONENTS": 1024,
}
LEAST_OF_4_1 = LEAST_OF_3_3 | {"MAX_TEXTURE_SIZE": 16384, "MAX_RENDERBUFFER_SIZE": 16384}
LEAST_OF_4_4 = LEAST_OF_4_1 | {
    "MAX_COMPUTE_TEXTURE_IMAGE_UNITS": 16,
    "MAX_COMPUTE_WORK_GROUP_COUNT": 65535,
    "MAX_COMPUTE_SHADER_STORAGE_BLOCKS": 8,
    "MAX_FRAGMENT_SHADER_STORAGE_BLOCKS": 8,
    "MAX_SHADER_STORAGE_BUFFER_BINDINGS": 8,
    "MAX_SHADER_STORAGE_BLOCK_SIZE": 2**24,
}


@dataclass(frozen=True)
class Profile:
    newest: tuple[int, int]
    renderer: str
    """It decides which tile table the product takes."""
    limits: dict[str, int] = field(default_factory=dict)
    """Those that are not here stay Mesa's."""
    is_mac: bool = False
    """It then wants a forward-compatible context, and at most 64 bytes a pixel."""
    has_timers: bool = True


PROFILES = {
    "software": Profile((4, 5), "Strict software renderer"),
    "hardware": Profile((4, 5), "Strict GPU"),
    "smallest": Profile((4, 4), "Strict GPU", LEAST_OF_4_4),
    "mac": Profile((4, 1), "Strict GPU", LEAST_OF_4_1, is_mac=True),
    "oldest": Profile((3, 3), "Strict GPU", LEAST_OF_3_3, has_timers=False),
}
