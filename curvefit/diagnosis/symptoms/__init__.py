"""One test for each verdict. Each takes a sample, and gives what it found or None."""
