"""Opening, saving and exporting, in whichever format a path has or asks for."""
