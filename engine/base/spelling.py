"""An accented letter may be saved as one character or as two. Names are compared so that it does not matter."""

from unicodedata import normalize


def composed(name: str) -> str:
    return normalize("NFC", name) if isinstance(name, str) else name  # A script can name an object by a number.


def as_identifier(name: str) -> str:
    """As Python spells the class, field or enum member that a script writes this way."""
    return normalize("NFKC", name)
