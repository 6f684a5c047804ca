"""Optional language models. Each imports its libraries only when it is built."""
