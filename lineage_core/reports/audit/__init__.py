"""The audit report: one HTML file that quotes the lines behind each hop, and can be checked against them later."""
