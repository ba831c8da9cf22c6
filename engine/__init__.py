"""The scripting host."""
