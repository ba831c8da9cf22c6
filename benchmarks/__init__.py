"""Speed, measured beside other runtimes in one run."""
