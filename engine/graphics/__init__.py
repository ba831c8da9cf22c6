"""The only code that calls OpenGL. Importing it needs no driver: the first GPU use opens the device."""
