"""The explorer's pages and widgets."""
