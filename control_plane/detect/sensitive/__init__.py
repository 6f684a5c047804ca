"""Credentials and personal data: finding them, and masking them."""
