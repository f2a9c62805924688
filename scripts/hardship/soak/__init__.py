"""The long run behind `scripts/soak`.

`traffic` sends a mixed load and holds each answer against the `model`. Meanwhile `ring` kills and restarts nodes, and
samples what they use. `levels` sums that up by tenths of the run, and says what has grown.
"""
