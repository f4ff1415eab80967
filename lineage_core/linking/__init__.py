"""Across files: names become assets, layouts pass from program to program, and column plans are resolved."""
