"""The stages around the models, measured: `benchmarks/business.py` runs each."""
