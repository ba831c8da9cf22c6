"""Objects, their components, and the order in which callbacks reach them."""
