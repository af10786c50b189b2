"""What a scene will need before it is rendered, what costs what, and what to do about it."""
