"""Reading, cropping and drawing pixels."""
