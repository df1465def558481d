"""The tokenizer files of other libraries."""
