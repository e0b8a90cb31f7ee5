"""What ATen's declarations add to the model: its keys, and its passes over them."""
