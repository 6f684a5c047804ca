"""From the files that users write to a policy version, or to the line that is wrong."""
