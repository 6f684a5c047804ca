"""What an agent may call and read."""
