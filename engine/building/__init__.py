"""Makes a scene into a folder whose program runs with no Python."""
