-- Profiles and pinned notes. A profile is stored only as spans in `memories.profile_spans`, so it has its sources'
-- audience and lifetime. That column maps each facet to spans (see statements.py), and is null until it is classified.

CREATE TYPE profile_entry AS (id text, facet text, text text, at timestamptz, sources uuid[]);

CREATE TYPE _profile_span AS (
    entry bigint, memory_id uuid, facet text, start integer, said text, keys text[], ends jsonb, place bigint,
    at timestamptz, arrived_at timestamptz, thread bigint, derived_from uuid[]
);

CREATE OR REPLACE FUNCTION _clear_profile_spans() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.profile_spans := NULL;
    RETURN NEW;
END $$;

CREATE TRIGGER new_text BEFORE UPDATE OF text ON memories FOR EACH ROW WHEN (OLD.text <> NEW.text) EXECUTE FUNCTION _clear_profile_spans();

CREATE OR REPLACE FUNCTION _awaits_profile(m memories) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN m.profile_spans IS NULL AND m.user_id IS NOT NULL AND (m.kind = 'note' OR m.role = 'user') AND m.erased_at IS NULL;

CREATE OR REPLACE FUNCTION _id_and_aliases(tenant_id text, person text) RETURNS text[] LANGUAGE sql STABLE
RETURN ARRAY(SELECT lower(person) UNION SELECT lower(alias) FROM aliases WHERE tenant = tenant_id AND user_id = person);

-- A user's versions that wait to be classified. Staff may have rewritten a team note, so its text is left out.
CREATE OR REPLACE FUNCTION _unprofiled(tenant_id text, person text, after_entry bigint, most integer)
RETURNS TABLE (entry bigint, text text, digest text, kind text, type text, extracted_key text, is_pinned boolean, names text[])
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    own_names text[] := _id_and_aliases(tenant_id, person);
BEGIN
    RETURN QUERY
    SELECT m.entry, CASE WHEN m.version > 1 AND m.visibility IN ('team', 'public') THEN '' ELSE m.text END, md5(m.text),
        m.kind, m.type, CASE WHEN m.source = 'extraction' THEN m.key END, m.pinned IS TRUE,
        own_names || ARRAY(
            SELECT s.speaker FROM memories s WHERE s.id = m.derived_from[1] AND s.tenant = tenant_id AND s.speaker IS NOT NULL LIMIT 1)
    FROM memories m WHERE m.tenant = tenant_id AND m.user_id = person AND m.entry > after_entry AND _awaits_profile(m)
    ORDER BY m.entry LIMIT most;
END $$;
CALL _plan_by_index('_unprofiled');

-- It skips locked rows, so that a read never waits for a writer or deadlocks with one.
CREATE OR REPLACE FUNCTION _store_profile_spans(tenant_id text, results jsonb) RETURNS integer
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    stored integer;
BEGIN
    PERFORM set_config('synchronous_commit', 'off', true);
    UPDATE memories m SET profile_spans = results->(m.entry::text)->'spans'
    WHERE m.entry = ANY (ARRAY(
        SELECT entry FROM memories
        WHERE entry = ANY (ARRAY(SELECT jsonb_object_keys(results)::bigint)) FOR NO KEY UPDATE SKIP LOCKED))
      AND m.tenant = tenant_id AND m.profile_spans IS NULL AND md5(m.text) = results->(m.entry::text)->>'digest';
    GET DIAGNOSTICS stored = ROW_COUNT;
    RETURN stored;
END $$;
CALL _plan_by_index('_store_profile_spans');

-- An id such as u_17 or telegram:42 does not say what its user is called.
CREATE OR REPLACE FUNCTION _is_opaque(person text) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN person ~ '[0-9:@]';

-- The speakers, in lower case, that mean the user. A transcript may hold several people's messages under one user.
CREATE OR REPLACE FUNCTION _own_speakers(a _actor) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    names text[] := _id_and_aliases(a.tenant, a.user_id) || '{me,user,you,human}'::text[];
    speakers text[] := ARRAY(
        WITH RECURSIVE listed (name) AS (
            SELECT ''::text
            UNION ALL
            SELECT (SELECT min(speaker) FROM memories WHERE tenant = a.tenant AND user_id = a.user_id AND role = 'user' AND speaker > name)
            FROM listed WHERE name IS NOT NULL)
        SELECT name FROM listed WHERE name <> '' LIMIT 3);
BEGIN
    IF _is_opaque(a.user_id) THEN
        speakers := array_remove(speakers, a.user_id);
    END IF;
    RETURN names || CASE WHEN cardinality(speakers) = 1 THEN ARRAY[lower(speakers[1])] END;
END $$;

-- In a live chat the platform says whose a message is, and the speaker is only a display name.
CREATE OR REPLACE FUNCTION _is_own_message(m memories, speakers text[]) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN m.role = 'user' AND NOT m.metadata ? 'forwarded_from' AND (
    m.speaker IS NULL OR ARRAY[lower(m.speaker), lower(split_part(m.speaker, ' ', 1))] && speakers
    OR m.chat_id IS NOT NULL AND m.source IS NULL AND (_is_opaque(m.user_id) OR m.metadata ? 'asks_the_bot'));

CREATE OR REPLACE FUNCTION _is_own_note(m memories, speakers text[]) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (m.source ~* '://|\.\w{2,4}$|\m(tool|document|file|web|e-?mail|search)\M') IS NOT TRUE AND NOT EXISTS (
        SELECT FROM memories s WHERE s.id = ANY (m.derived_from) AND s.tenant = m.tenant AND s.replaced_at IS NULL
          AND (s.user_id = m.user_id AND (_is_own_message(s, speakers) OR s.kind = 'note' AND s.source IS NULL AND s.derived_from = '{}')) IS NOT TRUE);
END $$;

-- The latest `most` of the user's own versions for each combination of facets, and every allergy. Row-level security
-- would keep the index from being used, so this only suggests entries, and `_profile_spans` reads them under the rule.
CREATE OR REPLACE FUNCTION _profile_candidates(f _filter, most integer, OUT entries bigint[], OUT is_behind boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _current_actor();
    readable bigint[] := _readable();
    facets jsonb := '[]';
    speakers text[];
BEGIN
    entries := '{}';
    is_behind := EXISTS (SELECT FROM memories m WHERE tenant = a.tenant AND user_id = a.user_id AND _awaits_profile(m));
    LOOP
        SELECT jsonb_path_query_array(profile_spans, '$.keyvalue().key') INTO facets FROM memories
        WHERE tenant = a.tenant AND user_id = a.user_id AND profile_spans <> '{}' AND jsonb_path_query_array(profile_spans, '$.keyvalue().key') > facets
        ORDER BY 1 LIMIT 1;
        EXIT WHEN NOT FOUND;
        speakers := coalesce(speakers, _own_speakers(a));
        entries := entries || ARRAY(
            SELECT entry FROM memories m
            WHERE tenant = a.tenant AND user_id = a.user_id AND profile_spans <> '{}' AND jsonb_path_query_array(profile_spans, '$.keyvalue().key') = facets
              AND space = ANY (readable) AND hidden_from > _now() AND _is_in_force(m, f)
              AND CASE kind WHEN 'note' THEN _is_own_note(m, speakers) ELSE _is_own_message(m, speakers) END
            ORDER BY valid_from DESC LIMIT CASE WHEN NOT facets ?| '{allergy,retraction}' THEN most END);
    END LOOP;
END $$;
CALL _plan_by_index('_profile_candidates');

-- `place` orders the versions in time. An instruction needs words that the user addressed to an assistant: in a note
-- from elsewhere it is only a preference, and in a messenger's export it was meant for a person.
CREATE OR REPLACE FUNCTION _profile_spans(entries bigint[]) RETURNS SETOF _profile_span LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT m.entry, coalesce(m.forked_from, m.id),
        CASE WHEN facet.key = 'instruction' AND m.kind = 'note' AND coalesce(m.source <> 'profile', m.derived_from <> '{}') THEN 'preference' ELSE facet.key END,
        span.start, substr(m.text, span.start + 1, span."end" - span.start), span.keys, span.ends,
        dense_rank() OVER (ORDER BY m.valid_from, m.arrived_at), m.valid_from, m.arrived_at, m.thread,
        CASE WHEN m.source = 'extraction' THEN m.derived_from ELSE '{}' END
    FROM memories m, jsonb_each(m.profile_spans) facet, jsonb_to_recordset(facet.value) span (start integer, "end" integer, keys text[], ends jsonb)
    WHERE m.entry = ANY (entries) AND (facet.key = 'instruction' AND m.source IN ('whatsapp', 'telegram')) IS NOT TRUE;
END;

-- The statements that no later one has ended. Repeats are one entry, and an extracted fact stands in for its messages.
CREATE OR REPLACE FUNCTION _current_statements(spans _profile_span[]) RETURNS TABLE (latest _profile_span, sources uuid[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- For each key, the place before which statements about it have ended.
    ended jsonb := (
        SELECT jsonb_object_agg(key, place) FROM (
            SELECT e.key, max(CASE WHEN e.value = '0' THEN s.place ELSE (
                SELECT max(o.place) + 1 FROM unnest(spans) o WHERE o.at < s.at - e.value::integer * interval '24 hours') END) AS place
            FROM unnest(spans) s, jsonb_each_text(s.ends) e GROUP BY e.key) each_key);
    restated text[] := ARRAY(SELECT s.facet || unnest(s.derived_from) FROM unnest(spans) s WHERE s.facet NOT IN ('allergy', 'instruction'));
BEGIN
    RETURN QUERY
    SELECT (array_agg(s ORDER BY s.place DESC, s.start))[1], array_agg(s.memory_id ORDER BY s.place DESC)
    FROM unnest(spans) s
    WHERE s.facet NOT IN ('correction', 'retraction') AND s.facet || s.memory_id <> ALL (restated)
      AND (s.facet = 'allergy' OR NOT EXISTS (SELECT FROM unnest(s.keys) key WHERE (ended->>key)::bigint > s.place))
    GROUP BY s.facet, s.keys[1];
END $$;

-- A row for each entry of the asker's profile, with its memory, and one more for a correction that followed it. Pinned
-- notes have the facet `pinned`. A row with the facet `behind` says that some of the user's texts are not classified yet.
CREATE OR REPLACE FUNCTION _profile(scope jsonb, filters jsonb, most integer, with_pinned boolean)
RETURNS TABLE (item profile_entry, memory _memory_result)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parse_filter(filters);
    candidates record := _profile_candidates(f, most);
    spans _profile_span[] := ARRAY(SELECT s FROM _profile_spans(candidates.entries) s);
    corrections jsonb;
BEGIN
    IF candidates.is_behind THEN
        item.facet := 'behind';
        RETURN NEXT;
    END IF;
    -- By the entry of the user's message before each.
    SELECT jsonb_object_agg(before.entry, to_jsonb(s)) INTO corrections FROM unnest(spans) s, LATERAL (
        SELECT m.entry FROM memories m
        WHERE m.thread = s.thread AND m.valid_from BETWEEN s.at - interval '1 hour' AND s.at AND (m.valid_from, m.arrived_at) < (s.at, s.arrived_at)
          AND m.role = 'user' AND m.user_id = (_current_actor()).user_id AND _is_in_force(m, f)
        ORDER BY m.valid_from DESC, m.arrived_at DESC LIMIT 1) before
    WHERE s.facet = 'correction';
    RETURN QUERY
    SELECT (concat_ws(':', (latest).memory_id, (latest).facet, (latest).start), (latest).facet,
            (latest).said || coalesce(' (then: ' || (fix->>'said') || ')', ''), (latest).at,
            array_remove(sources || (latest).derived_from || (fix->>'memory_id')::uuid, NULL))::profile_entry, _to_result(m, f)
    FROM _current_statements(spans),
        LATERAL (SELECT CASE WHEN (latest).facet <> 'people' THEN corrections->((latest).entry::text) END) corrected (fix),
        unnest(ARRAY[(latest).entry, (fix->>'entry')::bigint]) WITH ORDINALITY shown (entry, number),
        LATERAL (SELECT m FROM memories m WHERE m.entry = shown.entry OFFSET 0) stored (m)
    ORDER BY (latest).place DESC, (latest).start, shown.number;
    IF with_pinned THEN
        RETURN QUERY
        SELECT (NULL, 'pinned', NULL, NULL, NULL)::profile_entry, _to_result(m, f) FROM memories m
        WHERE space = ANY (readable) AND pinned AND _is_in_force(m, f) ORDER BY arrived_at, id;
    END IF;
END $$;
CALL _set_scope_owner('_profile');

-- Removes an entry, and its repeats, from the asker's profile. The texts stay. Returns its facet, its latest memory,
-- and the spans that went, for `_restore_profile_spans`.
CREATE OR REPLACE FUNCTION _remove_profile_entry(scope jsonb, entry_id text, OUT facet text, OUT memory_id uuid, OUT source text, OUT removed jsonb)
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[];
    a _actor;
    shown record;
    target _profile_span;
BEGIN
    PERFORM _lock_tenant(scope->>'tenant', alone => false);
    readable := _enter(scope);
    a := _current_actor();
    IF a.branch IS NOT NULL THEN
        PERFORM _fail('InvalidInput', 'A profile belongs to no branch. Use a scope without one.');
    END IF;
    SELECT (p.item).facet, (p.memory).entry, (p.memory).id, (p.memory).source INTO shown
    FROM _profile(scope, '{}', NULL, false) p WHERE (p.item).id = entry_id LIMIT 1;
    IF NOT FOUND THEN
        PERFORM _fail('NotFound', 'The profile has no entry %L. Read the profile again, and use one of its ids.', entry_id);
    END IF;
    SELECT shown.facet, shown.id, shown.source INTO facet, memory_id, source;
    SELECT * INTO target FROM _profile_spans(ARRAY[shown.entry]) s WHERE concat_ws(':', s.memory_id, s.facet, s.start) = entry_id;
    WITH spans AS (
        SELECT m.entry, m.id, m.version, md5(m.text) AS digest, one.key AS name, span, span->'keys'->>0 IS NOT DISTINCT FROM target.keys[1]
            OR m.id = ANY (target.derived_from) AND one.key = target.facet AND one.key <> 'allergy' AS goes
        FROM memories m, jsonb_each(m.profile_spans) one, jsonb_array_elements(one.value) span
        WHERE m.tenant = a.tenant AND m.user_id = a.user_id AND m.profile_spans <> '{}' AND m.space = ANY (readable) AND _is_within_bindings(m, a)
          AND (m.id = ANY (target.derived_from) OR jsonb_path_exists(m.profile_spans, '$.*[*].keys[0] ? (@ == $key)', jsonb_build_object('key', target.keys[1])))
        FOR NO KEY UPDATE OF m
    ), changed AS (
        UPDATE memories m SET profile_spans = remaining.spans FROM (
            SELECT entry, coalesce(jsonb_object_agg(name, kept) FILTER (WHERE kept IS NOT NULL), '{}') AS spans
            FROM (SELECT entry, name, jsonb_agg(span) FILTER (WHERE NOT goes) AS kept FROM spans GROUP BY entry, name) by_facet GROUP BY entry) remaining
        WHERE m.entry = remaining.entry)
    SELECT jsonb_agg(jsonb_build_object('id', id, 'version', version, 'digest', digest, 'facet', name, 'span', span)) INTO removed FROM spans WHERE goes;
END $$;

-- Puts removed spans back, in those of the asker's own texts that are unchanged.
CREATE OR REPLACE FUNCTION _restore_profile_spans(scope jsonb, removed jsonb) RETURNS void LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[];
    a _actor;
    one record;
BEGIN
    PERFORM _lock_tenant(scope->>'tenant', alone => false);
    readable := _enter(scope);
    a := _current_actor();
    FOR one IN SELECT * FROM jsonb_to_recordset(removed) r (id uuid, version integer, digest text, facet text, span jsonb) LOOP
        UPDATE memories m SET profile_spans = jsonb_set(profile_spans, ARRAY[one.facet], coalesce(profile_spans->one.facet, '[]') || jsonb_build_array(one.span))
        WHERE (m.id, m.tenant, m.version, m.user_id) = (one.id, a.tenant, one.version, a.user_id) AND m.space = ANY (readable) AND _is_within_bindings(m, a)
          AND md5(m.text) = one.digest AND NOT coalesce(profile_spans->one.facet, '[]') @> jsonb_build_array(one.span);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION profile(
    user_id text DEFAULT NULL, agent_id text DEFAULT NULL, project_id text DEFAULT NULL, chat_id text DEFAULT NULL,
    area text DEFAULT NULL, branch text DEFAULT NULL, workflow text DEFAULT NULL, request_id text DEFAULT NULL, service boolean DEFAULT false)
RETURNS SETOF profile_entry LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    began timestamptz := clock_timestamp();
    scope jsonb := _caller('read', _scope(user_id, agent_id, project_id, chat_id, area, branch, workflow, request_id), service);
    items profile_entry[];
    returned _memory_result[];
BEGIN
    SELECT array_agg(DISTINCT p.item), coalesce(array_agg(p.memory) FILTER (WHERE (p.item).facet <> 'behind'), '{}') INTO items, returned
    FROM _profile(scope, '{}', NULL, false) p;
    IF EXISTS (SELECT FROM unnest(items) WHERE facet = 'behind') THEN
        RAISE WARNING 'Some of this user''s texts are not in the profile yet. A Reticent server or worker adds them within seconds.';
    END IF;
    PERFORM _log_call(scope, 'profile', began, returned, '{}');
    RETURN QUERY SELECT * FROM unnest(items) WHERE facet <> 'behind' ORDER BY facet, at DESC;
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _profile_candidates, _profile_spans, _current_statements');
