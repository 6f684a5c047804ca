"""Following the log, by polling, streaming or webhook."""
