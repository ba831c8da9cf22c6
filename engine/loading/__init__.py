"""From a YAML file to a world of objects."""
