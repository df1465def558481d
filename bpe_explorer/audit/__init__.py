"""An audit judges one tokenizer by a list of checks. `job.py` runs them, and `page.py` writes the report."""
