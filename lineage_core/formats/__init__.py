"""Other tools' formats, each a library of its own."""
