"""What an agent may call, read and delegate to."""
