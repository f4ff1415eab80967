"""Answers and graphs in the forms that leave the program."""
