"""Word-for-word English for other languages, so that one set of English rules reads them all.

Each language is one table of words. To support another, add its table.
"""
