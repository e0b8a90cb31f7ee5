"""What PyTorch's and JAX's rules have in common. It imports neither."""
