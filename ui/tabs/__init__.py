"""The views of whatever is in focus. Each `show` draws its tab, and returns the sentence that heads the page."""
