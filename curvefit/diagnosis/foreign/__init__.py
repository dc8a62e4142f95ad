"""Other people's models: how their data, as it comes, goes in and what their outputs mean."""
