-- Mentions: other people's memories that name an erasure's subject. They stay, unless someone chooses to erase them.

CREATE OR REPLACE FUNCTION _folded_for_names(content text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN lower(_unaccented(content) COLLATE _folding) COLLATE "default";

-- The subject's other names: those in the request, its display names, and the speaker names of its messages.
CREATE OR REPLACE FUNCTION _display_names(e erasures) RETURNS SETOF text LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT unnest(e.other_names)
    UNION SELECT unnest(ARRAY[display_name, call_name]) FROM agents WHERE e.subject_kind = 'agent' AND (tenant, id) = (e.tenant, e.subject)
    UNION SELECT name FROM projects WHERE e.subject_kind = 'project' AND (tenant, id) = (e.tenant, e.subject)
    UNION SELECT unnest(array_agg(DISTINCT speaker)) FROM memories
    WHERE e.subject_kind = 'user' AND user_id = e.subject AND tenant = e.tenant AND role = 'user'
      AND lower(speaker) <> ALL ('{user,human,you,me,someone}')
    -- An import with several speakers under one user holds other people's names too.
    GROUP BY thread, document, source HAVING document IS NULL AND source IS NULL OR count(DISTINCT speaker) = 1;
END;

-- A regular expression for one folded name as a whole word, however its parts or a phone number's digits are separated.
CREATE OR REPLACE FUNCTION _pattern_for_name(name text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN name COLLATE "C" ~ '^\+?[0-9]{7,}$'
    THEN '(^|[^0-9])' || array_to_string(string_to_array(ltrim(name, '+'), NULL), '[ ().-]*') || '($|[^0-9])'
    -- Scripts without spaces have no word boundary to look for.
    ELSE CASE WHEN name COLLATE "C" ~ '^[0-9a-z]' THEN '(^|[^0-9a-z])' ELSE '' END
        || regexp_replace(regexp_replace(name COLLATE "C", '[!-/:-@[-`{-~]', '\\\&', 'g'), '(?<=[^\\])(\s|\\[._-])+(?=.)', '[\\s._-]*', 'g')
        || CASE WHEN name COLLATE "C" ~ '[a-z]$' THEN 's?' ELSE '' END
        || CASE WHEN name COLLATE "C" ~ '[0-9a-z]$' THEN '($|[^0-9a-z])' ELSE '' END END;

-- Matches any name of the subject. For a user, that includes an id without its platform or domain, and a first or last name.
CREATE OR REPLACE FUNCTION _name_pattern(e erasures) RETURNS text LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH ids AS (SELECT _folded_for_names(unnest(_names_of(e))) COLLATE "C" AS name),
    shown AS (SELECT btrim(_folded_for_names(name)) COLLATE "C" AS name FROM _display_names(e) name),
    bare AS (SELECT regexp_replace(name, '^[a-z]+:@?|(?<=.)@.*$', '', 'g') AS name FROM ids WHERE e.subject_kind = 'user'),
    parts AS (
        SELECT regexp_split_to_table(name, '[\s!-&(-/:-@[-`{-~]+') AS name
        FROM (SELECT name FROM shown UNION SELECT name FROM bare) whole WHERE e.subject_kind = 'user' AND name !~ '[0-9]')
    SELECT string_agg(_pattern_for_name(name), '|' ORDER BY name) FROM (
        SELECT name FROM ids UNION SELECT name FROM shown
        UNION SELECT name FROM (SELECT name FROM bare UNION SELECT name FROM parts) short
        WHERE octet_length(name) >= 3 AND name !~ '^[0-9]{1,4}$'
          AND name <> ALL ('{user,test,admin,info,mail,the,and,from,van,von,der,del,bin,mrs}')
    ) names WHERE name <> '';
END;

CREATE OR REPLACE FUNCTION _has_name(content text, pattern text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (_folded_for_names(content) COLLATE "C" ~ pattern) IS TRUE;

-- The memories that stay and name the subject in any field of any version, or that keep words of the subject's revision.
-- One that a service wrote for this user alone counts too: after the purge no one can read it, so no one would find it.
CREATE OR REPLACE FUNCTION _mentions(e erasures) RETURNS uuid[] LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    pattern text := CASE WHEN e.subject IS NOT NULL THEN _name_pattern(e) END;
    also uuid[] := ARRAY(
        SELECT source FROM links WHERE tenant = e.tenant AND _has_name(concat_ws(' ', name, url), pattern)
          AND (_takes_all(e) AND e.subject_kind = 'user' AND user_id = e.subject) IS NOT TRUE
        UNION SELECT _notes_with_revised_words(e)
        UNION SELECT id FROM memories m WHERE e.subject_kind = 'user' AND space = ANY (_spaces_admitting(e.tenant, e.subject))
          AND _admits(m) = ARRAY['user:' || e.subject]);
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT id FROM memories m
        WHERE pattern IS NOT NULL AND space = ANY (ARRAY(SELECT id FROM spaces WHERE tenant = e.tenant))
          AND NOT _belongs_to(m, e.subject_kind, e.subject)
          AND erased_at IS NULL AND NOT EXISTS (SELECT FROM erased WHERE erasure = e.id AND entry = m.entry)
          AND (id = ANY (also) OR _has_name(concat_ws(' ', text, speaker, key, rationale, options, tags, session, document, ref, source, type,
              -- In JSON, an escaped line break would join the name that follows it.
              regexp_replace(concat_ws(' ', metadata, tool_calls), '\\[nrt]', ' ', 'g')), pattern))
        ORDER BY id);
END $$;

CREATE OR REPLACE FUNCTION _not_erased(tenant_id text, ids uuid[]) RETURNS uuid[] LANGUAGE sql STABLE
RETURN ARRAY(SELECT DISTINCT id FROM memories WHERE id = ANY (ids) AND tenant = tenant_id AND erased_at IS NULL);

-- Erases some of an erasure's mentions. This creates a new erasure, which names no subject and has its own receipt.
CREATE OR REPLACE FUNCTION _erase_mentions(caller jsonb, erasure_id uuid, chosen uuid[], immediately boolean) RETURNS erasures
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    parent erasures;
    e erasures;
BEGIN
    PERFORM _lock_tenant(caller->>'tenant', alone => true);
    parent := _lock_erasure('followed by an erasure of its mentions', caller, erasure_id, 'executed', 'purging', 'purged');
    PERFORM _fail('InvalidInput', 'The memory %L is not among the mentions of this erasure, so nothing was erased. Get the erasure to see its mentions.', id::text)
    FROM unnest(chosen) id WHERE id <> ALL (coalesce(parent.mentions, '{}'));
    IF _not_erased(parent.tenant, chosen) = '{}' THEN
        PERFORM _fail('Conflict', 'These mentions are erased already.');
    END IF;
    INSERT INTO erasures (tenant, status, subject_kind, pseudonym, legal_basis, framework, types, requested_by, requester, due_at, decided_at, decided_by)
    VALUES (parent.tenant, 'approved', parent.subject_kind, parent.pseudonym, _citation(parent.legal_basis), parent.framework, '{}',
            caller->>'credential', _pseudonym(parent.tenant, 'user', caller->>'user'), greatest(parent.due_at, _now()), _now(), caller->>'credential')
    RETURNING * INTO e;
    INSERT INTO erased SELECT e.id, entry, id, space, thread, true, true FROM memories WHERE id = ANY (chosen) AND tenant = e.tenant;
    RETURN _execute_erasure(caller, e.id, immediately);
END $$;
