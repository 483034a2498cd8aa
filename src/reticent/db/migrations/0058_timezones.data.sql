-- The features of a text with date words say how those move in other zones.
UPDATE entries e SET traits = _traits(m, length(e.terms) / 6, e.length)
FROM memories m WHERE m.entry = e.entry AND substr(e.traits, 61, 4) <> '\x7fff8000';
