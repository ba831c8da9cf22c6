"""From a graph and its input shapes to a flat list of calls: trace, simplify, fuse, assign memory."""
