"""Races Cycles: for `warpath benchmark`, and for the scripts in benchmarks/. The extension's zip leaves it out."""
