"""What a command line would run, and on which paths, as far as its text tells."""
