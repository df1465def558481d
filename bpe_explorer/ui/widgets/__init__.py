"""This package holds the small parts that many panels use, and the theme in which they are all drawn."""
