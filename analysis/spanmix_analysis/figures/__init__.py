"""One module for each kind of figure. Each returns None where it has nothing to show."""
