"""What all the other code stands on: errors, jobs, UTF-8, and arrays of byte strings."""
