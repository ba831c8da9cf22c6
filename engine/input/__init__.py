"""Keys and the mouse."""
