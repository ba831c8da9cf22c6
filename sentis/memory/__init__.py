"""Memory on the host and on the GPU, as plans and backends use it. It knows nothing of Tensor."""
