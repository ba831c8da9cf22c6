"""Worker, which runs a model, and what it is made of."""
