"""The commands. They run the same jobs as the window, without Qt."""
