"""The loads behind `scripts/loads`. Each checks its answers, and returns its figures as text.

`soak` is the long run on three nodes, with the same client and nodes.
"""
