"""What Rego is told about a proposal, derived by the server and never taken on trust."""
