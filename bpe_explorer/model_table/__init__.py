"""The one table that lists every kind of model, with what each saves in a project and exports."""
