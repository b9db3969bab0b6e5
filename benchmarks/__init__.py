"""Speed, memory and quality targets. Run one area with `python -m benchmarks.<area>`."""
