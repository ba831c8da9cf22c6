"""The panels around the picture, in which a developer looks at a running scene and changes it."""
