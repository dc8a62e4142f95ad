"""Several trainings on the same windows, and how they stand."""
