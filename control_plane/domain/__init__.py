"""The rules of the domain. Nothing here does I/O: time and ids are arguments."""
