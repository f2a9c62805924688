"""The differential test behind `scripts/differ`.

`generate` turns a seed into episodes: a schema, then statements against it. It has no model of the data, because
Cassandra is the model. `pair` sends each statement to both servers, `explanations` accounts for the differences that
Helenus has on purpose, `kinds` groups the rest, `reduce` shrinks one of each kind to a script for `scripts/replay`, and
`tally` says how much of CQL the run reached.
"""
