"""The joins by nearness: their workloads, their inputs, and the peers that are written by hand."""
