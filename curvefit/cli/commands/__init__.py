"""One file a command: parse flags, call a job, print."""
