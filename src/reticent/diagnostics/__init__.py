"""Finding out what is wrong, without showing anyone's text."""
