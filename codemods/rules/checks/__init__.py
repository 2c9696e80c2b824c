"""Checks for the faults that input pipelines commonly hide. They report, and edit nothing."""
