"""The side-by-side benchmark behind `scripts/compare`.

`servers` starts each server on one core, `load` runs `helenus bench` against it from another, `meter` reads what that
cost the server, `method` decides which passes to run, and `tables` prints the ratios.
"""
