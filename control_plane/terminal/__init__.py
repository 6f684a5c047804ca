"""What every command is built from: options, printing, and the gateway over HTTP."""
