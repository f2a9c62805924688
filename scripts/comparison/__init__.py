"""The side-by-side benchmark behind `scripts/compare`.

`servers` starts all the nodes of a server on one core, as a `cluster` that may be of one. `load` runs `helenus bench`
against it from another core, `meter` reads what that cost the nodes, `method` decides which passes to run, and `tables`
prints the ratios, which `chart` draws.
"""
