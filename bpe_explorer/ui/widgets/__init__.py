"""Small parts that many panels use."""
