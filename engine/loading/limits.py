"""The most that a scene or prefab may hold, as docs/limits.md states it. The depths keep well within Python's stack."""

FILE_BYTES = 32 * 2**20
VALUES = 5_000_000
"""Names, numbers, lists and mappings, with every alias and every placed prefab written out."""
NESTING = 512
"""Lists and mappings within each other, through aliases too."""
OBJECT_DEPTH = 250
PREFAB_DEPTH = 32
NUMBER_LENGTH = 200
COORDINATE = 3.4e38
"""The GPU's largest number."""
