"""The benchmarks. Each prints Markdown tables, which `python -m benchmarks [NAME ...]` writes into docs/figures.md."""
