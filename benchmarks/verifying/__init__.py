"""The parts of benchmarks/verify_spoils.py."""
