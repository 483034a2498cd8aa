-- withheld --
SELECT memory_id::text, clause, visibility, person, inherited
FROM reticent._withheld(%(own)s, %(room)s, %(ids)s::uuid[], %(versions)s::integer[])
