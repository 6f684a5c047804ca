"""One module for each kind of proposal, listed in `kinds`. Pure."""
