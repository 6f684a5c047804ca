"""Finding runs and reading their traces."""
