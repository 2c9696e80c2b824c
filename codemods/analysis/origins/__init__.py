"""The layers of `Values`: the trail back, and how it passes objects, calls and containers."""
