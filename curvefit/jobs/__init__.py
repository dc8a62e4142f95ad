"""The Python API: one file a job, each readable top to bottom."""
