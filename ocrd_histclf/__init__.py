"""Classify, binarize, segment, read and correct historical documents."""
