-- gather --
SELECT * FROM reticent._gather(%(scope)s, %(filters)s, %(query)s, %(seeds)s)

-- compare --
SELECT * FROM reticent._compare(%(scope)s, %(filters)s, %(model)s, %(vector)b, %(known)b, %(seeds)s)

-- fetch --
SELECT entry, {memory} FROM reticent._fetch(%(scope)s, %(filters)s, %(entries)b)
