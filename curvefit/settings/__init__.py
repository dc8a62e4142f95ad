"""The schema, and the one merge of defaults, config, flags and keywords."""
