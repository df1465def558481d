"""What the user has open, how it is saved, and the jobs that change it."""
