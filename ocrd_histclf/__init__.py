"""Classify, binarize, segment, read and correct historical documents."""

import os

SOFTWARE = "ocrd_histclf"
"""The name with which results are signed."""

# ONNX Runtime's wheels report to Microsoft and store a device identifier, unless this is set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
