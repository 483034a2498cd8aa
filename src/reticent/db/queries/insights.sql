-- debug_makeup --
SELECT * FROM reticent._debug_makeup(%(caller)s, %(choice)s)

-- debug_most_used --
SELECT * FROM reticent._debug_most_used(%(caller)s, %(choice)s)

-- debug_memories --
SELECT * FROM reticent._debug_memories(%(caller)s, %(ids)s::uuid[])

-- debug_recalls --
SELECT * FROM reticent._debug_recalls(%(caller)s, %(choice)s)
