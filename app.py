"""The explorer's entry point."""
