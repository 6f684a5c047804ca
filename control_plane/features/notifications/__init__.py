"""Telling people of waiting approvals and tripped switches, by chat or mail."""
