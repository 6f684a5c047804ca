"""`esclusa demo`: a scripted agent, governed by a real gateway."""
