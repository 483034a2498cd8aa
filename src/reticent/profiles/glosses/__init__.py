"""Word-for-word English for other languages, so that one set of English rules reads them all."""
