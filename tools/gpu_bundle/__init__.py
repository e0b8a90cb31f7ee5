"""What runs in an unpacked bundle."""
