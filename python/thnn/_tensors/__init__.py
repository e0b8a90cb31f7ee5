"""The parts of tensors that are written in Python, and their exchange with other libraries."""
