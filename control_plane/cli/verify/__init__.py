"""`esclusa verify`."""
