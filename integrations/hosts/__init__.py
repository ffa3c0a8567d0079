"""Training in PyTorch and JAX, the hosts, on any loss."""
