"""What the panels show: the open tokenizers, the step, the text, and the thread that works on them.

Panels listen to these objects, and never to each other. Nothing here is drawn on the screen.
"""
