"""The OCR-D processors."""
