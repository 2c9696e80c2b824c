"""The steps of a program that `rewrite --native` took off its Session.

Only the migrated side imports this. The original is recorded as any Session is.
"""
