"""The project file, `.bpex`. docs/formats.md describes what it holds."""
