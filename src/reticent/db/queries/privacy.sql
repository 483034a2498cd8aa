-- preview_erasure --
SELECT * FROM reticent._preview_erasure(%(by)s, %(wanted)s, %(with_mentions)s)

-- request_erasure --
SELECT {erasure} FROM reticent._request_erasure(%(by)s, %(wanted)s, %(days)s)

-- decide_erasure --
SELECT {erasure} FROM reticent._decide_erasure(%(by)s, %(id)s, %(approving)s, %(alone)s)

-- execute_erasure --
SELECT {erasure} FROM reticent._execute_erasure(%(by)s, %(id)s, %(immediately)s)

-- erase_mentions --
SELECT {erasure} FROM reticent._erase_mentions(%(by)s, %(id)s, %(memories)s::uuid[], %(immediately)s)

-- restore_erasure --
SELECT {erasure} FROM reticent._restore_erasure(%(by)s, %(id)s)

-- erasures --
SELECT {erasure} FROM reticent.erasures
WHERE tenant = %(tenant)s AND (%(id)s::uuid IS NULL OR id = %(id)s) AND (%(status)s::text IS NULL OR status = %(status)s)
  AND (%(user)s::text IS NULL OR subject_kind = 'user' AND subject = reticent._user_named(%(tenant)s, %(user)s))
  AND (%(before)s::timestamptz IS NULL OR (requested_at, id) < (%(before)s, %(before_id)s::uuid))
ORDER BY requested_at DESC, id DESC LIMIT %(limit)s + 1

-- receipt --
SELECT id, subject_kind, pseudonym, e.framework, requested_at, purged_at, memories, derived, coalesce(found, remaining), remaining,
       NOT remaining @? '$.* ? (@ > 0)', number || ':' || encode(hash, 'hex'), coalesce(revisions, 0), coalesce(kept, 0),
       coalesce(cardinality(mentions), 0), cardinality(reticent._unerased(e.tenant, mentions))
FROM reticent.erasures e JOIN reticent.compliance_log l ON (l.tenant, l.reference, l.action) = (e.tenant, e.id, 'erasure.purge')
WHERE e.tenant = %(tenant)s AND id = %(id)s

-- erasures_under_way --
SELECT id FROM reticent.erasures e
WHERE tenant = %(tenant)s AND status = 'executed' AND EXISTS (SELECT FROM reticent.erased WHERE erasure = e.id AND stage = 'hidden')

-- purges_due --
SELECT reticent._purges_due(%(tenant)s)

-- unindex_erased --
SELECT reticent._unindex_erased(%(tenant)s, %(id)s)

-- summaries_to_rebuild --
SELECT * FROM reticent._summaries_to_rebuild(%(id)s)

-- begin_purge --
SELECT reticent._begin_purge(%(by)s, %(id)s)

-- continue_purge --
SELECT reticent._continue_purge(%(by)s, %(id)s)

-- finish_purge --
SELECT memories + derived FROM reticent._finish_purge(%(by)s, %(id)s)

-- place_hold --
SELECT {hold} FROM reticent._place_hold(%(by)s, %(subject_kind)s, %(subject)s, %(reason)s)

-- release_hold --
SELECT {hold} FROM reticent._release_hold(%(by)s, %(id)s)

-- holds --
SELECT {hold} FROM reticent.holds WHERE tenant = %(tenant)s ORDER BY placed_at

-- subject_named --
SELECT reticent._subject_named(%(tenant)s, %(subject_kind)s, %(subject)s)

-- exportable --
SELECT reticent._exportable(%(by)s, %(subject_kind)s, %(subject)s), reticent._now()

-- exported --
SELECT reticent._exported(%(tenant)s, %(entries)s::bigint[], %(reader)s)

-- exported_revisions --
SELECT reticent._exported_revisions(%(by)s, %(subject)s)

-- exported_access --
SELECT * FROM reticent._exported_access(%(by)s, %(subject_kind)s, %(subject)s, %(after_time)s, %(after_number)s, 1000)

-- add_export --
INSERT INTO reticent.exports (tenant, subject_kind, subject, format, with_access, credential, secret, expires_at)
VALUES (%(tenant)s, %(subject_kind)s, %(subject)s, %(format)s, %(with_access)s, %(credential)s, %(secret)s,
        date_trunc('second', reticent._now()) + interval '168 hours')
RETURNING id, expires_at

-- A link ends with the key that made it.
-- export_by_id --
SELECT secret, x.tenant, credential, subject_kind, subject, format, with_access, k.agent_id, k.project_id
FROM reticent.exports x LEFT JOIN reticent.keys k ON k.tenant = x.tenant AND k.id::text = x.credential
WHERE x.id = %(id)s AND x.expires_at > reticent._now() AND (credential IN ('database', 'token')
    OR k.id IS NOT NULL AND k.revoked_at IS NULL AND coalesce(k.expires_at > reticent._now(), true))

-- groups_of --
SELECT ARRAY(SELECT project_id FROM reticent.members
             WHERE tenant = %(tenant)s AND user_id = %(user)s AND project_id = coalesce(%(project)s, project_id) ORDER BY 1),
       ARRAY(SELECT id FROM reticent.participants p JOIN reticent.chats c ON (c.tenant, c.id) = (p.tenant, p.chat_id)
             WHERE p.tenant = %(tenant)s AND user_id = %(user)s AND (%(project)s::text IS NULL OR project_id = %(project)s) ORDER BY 1)
