"""Finds and reads ground truth and label tables, for training and evaluation."""
