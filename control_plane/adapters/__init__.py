"""What Esclusa drives: OPA, telemetry and the optional language models."""
