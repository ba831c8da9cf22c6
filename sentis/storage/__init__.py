"""Where tensors keep their numbers: the public storage classes, and the pooled memory under them."""
