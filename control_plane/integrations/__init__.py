"""The adapters of the package `esclusa`, under their first names."""
