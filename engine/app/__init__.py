"""A scene from its first frame to its last."""
