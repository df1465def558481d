"""What the panels show. They listen to these objects, and never to each other."""
