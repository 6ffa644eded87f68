"""The rows of the benchmark, each with its targets."""
