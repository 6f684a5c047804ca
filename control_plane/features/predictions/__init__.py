"""Predictions: listing them, and scoring them once they are graded."""
