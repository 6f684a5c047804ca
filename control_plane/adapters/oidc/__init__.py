"""The company's OpenID Connect provider."""
