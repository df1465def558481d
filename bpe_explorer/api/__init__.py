"""What `import bpe_explorer` offers."""
