"""Scene tests under pytest. Every pytest run imports this, so it must stay empty."""
