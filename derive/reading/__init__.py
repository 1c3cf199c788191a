"""What a page says: its statements, the conditions in its prose, and the rules they give."""
