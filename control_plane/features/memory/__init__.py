"""The records of memory writes."""
