"""The run folder as plain storage: write, read, migrate."""
