-- match_import --
SELECT * FROM reticent._match_import(%(scope)s, %(drafts)s, %(storing)s)

-- revise_imported --
SELECT reticent._revise_imported(%(scope)s, %(id)s, %(changes)s, %(expiry)s, %(outdated)s::uuid[])

-- imported_chat --
SELECT * FROM reticent._imported_chat(%(scope)s, %(id)s, %(name)s)

-- add_to_import --
SELECT reticent._add_to_import(%(scope)s, %(id)s, %(format)s, %(ids)s::uuid[])

-- imports --
SELECT * FROM reticent._imports(%(scope)s)

-- narrow_import --
SELECT cardinality(ids), ids::text[] FROM reticent._narrow_import(%(scope)s, %(id)s, %(visibility)s, %(audience)s, %(tags)s::text[]) ids

-- narrowed_imports --
SELECT * FROM reticent._narrowed_imports(%(scope)s)

-- undo_narrowing --
SELECT ids::text[], left_narrow FROM reticent._undo_narrowing(%(scope)s, %(id)s)

-- set_import_forgotten --
SELECT cardinality(ids), ids::text[] FROM reticent._set_import_forgotten(%(scope)s, %(id)s, %(forgetting)s) ids

-- imported_messages --
SELECT * FROM reticent._imported_messages(%(scope)s, %(refs)s, %(owners)s)

-- screen_import --
SELECT reticent._screen_import(%(scope)s, %(drafts)s)

-- import_memories --
SELECT * FROM reticent._import_memories(%(scope)s, %(items)s, %(imported)s::uuid[], %(storing)s)

-- import_events_and_links --
SELECT reticent._import_events_and_links(%(scope)s, %(items)s, %(imported)s::uuid[])

-- check_import_quota --
SELECT reticent._check_import_quota(%(tenant)s, %(agent)s, %(count)s)

-- reserve_entries --
SELECT ARRAY(SELECT nextval('reticent.entry_numbers') FROM generate_series(1, %(count)s::integer))
