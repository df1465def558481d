"""What a fork changed, and lists of merges as a person types them."""
