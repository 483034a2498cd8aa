-- gather --
SELECT *, pg_postmaster_start_time()
FROM reticent._gather(%(scope)s, %(filters)s, %(query)s, %(framing)s, %(dimensions)s, %(whole)s, %(seeds)s)

-- room_on_server --
SELECT digest || pg_postmaster_start_time(), is_alone FROM reticent._room(%(scope)s)

-- vectors --
SELECT reticent._vectors(%(scope)s, %(model)s, %(entries)b)

-- compare --
SELECT * FROM reticent._compare(
    %(scope)s, %(filters)s, %(model)s, %(vector)b, %(known)b,
    ROW(%(spaces)b::bigint[], %(snapshots)s::text[]::pg_snapshot[], %(suggested)b::bigint[]),
    %(period)s, %(speakers)s::integer[], %(seeds)s)

-- fetch --
SELECT entry, {memory} FROM reticent._fetch(%(scope)s, %(filters)s, %(entries)b)

-- neighbours --
SELECT hit, side, {memory}
FROM (SELECT hit, side, (memory).* FROM reticent._neighbours(%(scope)s, %(filters)s, %(entries)b, %(most)s)) found

-- sketch --
SELECT centre, taken::text, rows
FROM reticent._sketch(%(scope)s, %(size)s, %(space)s, %(centre)b, %(taken)s::text::pg_snapshot)
