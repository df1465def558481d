"""Why a word splits where it does. Each model has its explainer here."""
