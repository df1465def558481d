"""Making, changing and rebuilding a project's forks."""
