"""The measuring tools behind `scripts/bench`."""
