"""The macro language: parsed once for each file, and then run to produce the statements that SAS would see."""
