"""The guided tours: their data, and the figures that they quote."""
