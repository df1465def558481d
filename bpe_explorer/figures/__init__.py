"""Pictures for slides and notebooks, drawn without Qt."""
