"""The benchmarks, one folder each. They never import each other."""
