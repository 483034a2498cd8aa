-- import_memories --
SELECT * FROM reticent._import_memories(%(scope)s, %(items)s, %(imported)s::uuid[], %(storing)s)

-- import_ties --
SELECT reticent._import_ties(%(scope)s, %(items)s, %(imported)s::uuid[])

-- check_room --
SELECT reticent._check_room(%(tenant)s, %(agent)s, %(coming)s)

-- reserve_entries --
SELECT ARRAY(SELECT nextval('reticent.entry_numbers') FROM generate_series(1, %(count)s::integer))
