"""What is derived from series: calendar inputs, seasons, drift and scale."""
