"""From hits to a prompt that fits, and from a prompt to a stored answer."""
