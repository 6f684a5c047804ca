"""Documents that Esclusa holds, so that runs can search them."""
