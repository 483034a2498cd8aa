-- create_branch --
SELECT {branch} FROM reticent._create_branch(%(scope)s, %(name)s)

-- branches --
SELECT {branch} FROM reticent._branches(%(scope)s)

-- compare_branch --
SELECT memory_id, conflict, side, {memory}
FROM (SELECT memory_id, conflict, side, (memory).* FROM reticent._compare_branch(%(scope)s)) found

-- merge_branch --
SELECT reticent._merge_branch(%(scope)s, %(keep)s)

-- drop_branch --
SELECT reticent._drop_branch(%(scope)s)
