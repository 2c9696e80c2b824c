"""Shares the graph out among functions, and proves that they compute what it did."""
