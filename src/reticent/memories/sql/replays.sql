-- Keeps a replayed write or a repeated import from undoing a forgetting or an erasure.
--
-- A forgotten or erased memory leaves keyed hashes, called marks, in `replay_marks`. They outlive its purge, and later
-- drafts are checked against them. No mark can be computed from a person's name alone: each also needs the memory's
-- text, its id, or its ref and exact time.

CREATE OR REPLACE FUNCTION _replay_mark(secret bytea, tenant_id text, holder jsonb, identity jsonb) RETURNS bigint LANGUAGE sql STABLE
RETURN ('x' || left(encode(sha256(secret || convert_to(
    jsonb_build_array('replay', tenant_id, holder, identity)::text, 'UTF8')), 'hex'), 16))::bit(64)::bigint;

-- The identities by which a version is recognised if it arrives again. With `is_shared`, it is recognised from any
-- writer in its audience, and otherwise only from its owner. Changing these needs a data migration, and the marks of
-- purged memories cannot be recomputed.
CREATE OR REPLACE FUNCTION _replay_identities(m memories, is_dated boolean, is_imported boolean)
RETURNS TABLE (identity jsonb, is_shared boolean) LANGUAGE plpgsql STABLE AS $$
DECLARE
    place jsonb := jsonb_build_array(m.kind, m.agent_id, m.project_id, m.chat_id, m.branch);
    -- A ref is unique in its chat, or else in its session, whichever agent or project writes it.
    thread jsonb := jsonb_build_array(m.chat_id, CASE WHEN m.chat_id IS NULL THEN m.session END, m.branch);
    moment numeric := extract(epoch FROM coalesce(m.stated_from, m.valid_from));
BEGIN
    is_shared := true;
    FOREACH identity IN ARRAY array_remove(CASE
        WHEN m.kind = 'message' AND starts_with(m.ref, 'import:') THEN ARRAY[
            jsonb_build_array(place, 'ref', m.ref),
            -- WhatsApp's refs depend on the speaker's name, which changes when a contact is renamed.
            CASE WHEN m.source = 'whatsapp' THEN
                jsonb_build_array(place, 'minute', floor(moment / 60), regexp_replace(m.text, '\s+', ' ', 'g')) END]
        WHEN m.kind = 'message' AND m.ref IS NOT NULL THEN ARRAY[
            jsonb_build_array(thread, 'ref and text', m.ref, m.text),
            CASE WHEN is_dated THEN jsonb_build_array(thread, 'ref and time', m.ref, moment) END]
        WHEN m.kind = 'note' AND is_imported THEN ARRAY[
            jsonb_build_array(place, 'text', m.text),
            CASE WHEN m.metadata ? 'mem0_id' THEN jsonb_build_array(place, 'mem0', m.metadata->'mem0_id', moment) END]
        -- A chunk's first line repeats the title and headings, which may change around it.
        WHEN m.kind = 'chunk' THEN ARRAY[jsonb_build_array(place, m.document, m.metadata->'headings'->-1,
            CASE WHEN m.metadata ? 'headings' THEN substr(m.text, strpos(m.text, E'\n') + 1) ELSE m.text END)]
        ELSE '{}' END, NULL)
    LOOP
        RETURN NEXT;
    END LOOP;
    is_shared := false;
    IF is_dated AND m.ref IS NULL AND m.kind IN ('message', 'note') THEN
        identity := jsonb_build_array(thread, 'time and text', m.kind, m.role, moment, m.text);
        RETURN NEXT;
    END IF;
    IF m.id IS NOT NULL AND m.replaced_at IS NULL THEN
        identity := jsonb_build_array('id', m.id);
        RETURN NEXT;
    END IF;
END $$;

-- All marks of a version: one for each identity and holder. The holders are the owner, under each of their names, and
-- the chat or the team if the memory is shared with it. So one user's forgetting neither blocks nor is revealed to
-- another.
CREATE OR REPLACE FUNCTION _replay_marks_of(m memories, is_dated boolean, is_imported boolean, with_unowned boolean, with_audience boolean)
RETURNS TABLE (mark bigint, is_owners boolean) LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT _replay_mark(s.secret, m.tenant, h.holder, i.identity), h.is_own
    FROM hash_secret s, _replay_identities(m, is_dated, is_imported) i, (
        SELECT jsonb_build_array(m.user_id), true
        UNION ALL SELECT jsonb_build_array(alias), true FROM aliases WHERE tenant = m.tenant AND user_id = m.user_id
        UNION ALL SELECT '[null]', true WHERE with_unowned
        UNION ALL SELECT '"chat"', false WHERE with_audience AND m.chat_id IS NOT NULL AND (m.visibility = 'chat' OR m.kind = 'message')
        UNION ALL SELECT '"team"', false WHERE with_audience AND m.visibility IN ('team', 'public')) h (holder, is_own)
    WHERE h.is_own OR i.is_shared;
END $$;

-- Updates a memory's marks. It has marks exactly while it is forgotten or erased.
CREATE OR REPLACE FUNCTION _set_replay_marks(tenant_id text, memory_id uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    versions memories[] := ARRAY(SELECT m FROM memories m WHERE id = memory_id AND tenant = tenant_id);
    is_forgotten boolean := EXISTS (SELECT FROM unnest(versions) WHERE replaced_at IS NULL AND forgotten_at IS NOT NULL);
    v memories;
BEGIN
    FOREACH v IN ARRAY versions LOOP
        DELETE FROM replay_marks WHERE entry = v.entry;
        CONTINUE WHEN NOT is_forgotten AND v.erased_at IS NULL;
        INSERT INTO replay_marks (tenant, mark, entry, is_erased)
        SELECT tenant_id, mark, v.entry, v.erased_at IS NOT NULL AND (is_owners OR v.kind = 'message')
        FROM _replay_marks_of(v,
            -- Whoever forgot a note may state it again.
            is_dated => coalesce(v.stated_from, v.valid_from) <> v.recorded_at AND (v.kind = 'message' OR v.erased_at IS NOT NULL),
            is_imported => v.source IS NOT NULL,
            -- A reply, or an import without its mapping, can arrive again with no user, and would go to the team.
            with_unowned => v.role IN ('assistant', 'tool') OR starts_with(v.ref, 'import:'),
            -- If a document was erased with its uploader, a colleague may still store their own copy.
            with_audience => is_forgotten OR v.kind = 'message');
        CONTINUE WHEN NOT _is_from_first_readers(v);
        INSERT INTO replay_marks (tenant, mark, entry, is_erased)
        SELECT tenant_id, mark, v.entry, v.erased_at IS NOT NULL AND is_owners
        FROM _replay_marks_of(_as_location(v), false, false, false, is_forgotten);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION _track_replay_marks() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _set_replay_marks(NEW.tenant, NEW.id);
    RETURN NULL;
END $$;
CALL _plan_by_index('_track_replay_marks');

CREATE TRIGGER replay_marks_on_insert AFTER INSERT ON memories FOR EACH ROW
WHEN (NEW.forgotten_at IS NOT NULL) EXECUTE FUNCTION _track_replay_marks();

CREATE TRIGGER replay_marks_on_update AFTER UPDATE OF forgotten_at, erased_at, project_id, chat_id, branch ON memories FOR EACH ROW
WHEN (num_nonnulls(OLD.forgotten_at, OLD.erased_at, NEW.forgotten_at, NEW.erased_at) > 0
      AND (OLD.forgotten_at, OLD.erased_at, OLD.project_id, OLD.chat_id, OLD.branch)
          IS DISTINCT FROM (NEW.forgotten_at, NEW.erased_at, NEW.project_id, NEW.chat_id, NEW.branch))
EXECUTE FUNCTION _track_replay_marks();

-- The stored marks that match a draft. An import's draft has `is_imported`, and one from a Reticent export has its
-- `id`.
CREATE OR REPLACE FUNCTION _matching_marks(a _actor, draft jsonb) RETURNS SETOF replay_marks LANGUAGE plpgsql STABLE AS $$
DECLARE
    m memories := jsonb_populate_record(NULL::memories, draft);
    draft_marks bigint[] := '{}';
    location_marks bigint[] := '{}';
    with_audience boolean;
BEGIN
    m.tenant := a.tenant;
    m.user_id := coalesce(_user_named(a.tenant, draft->>'user'), a.user_id);
    m.agent_id := a.agent_id;
    m.project_id := a.project_id;
    m.chat_id := a.chat_id;
    m.visibility := coalesce(m.visibility, CASE WHEN m.audience IS NOT NULL THEN 'shared' WHEN a.chat_id IS NOT NULL THEN 'chat'
        WHEN m.user_id IS NOT NULL THEN 'private' ELSE 'team' END);
    -- A client must not learn what the team has forgotten.
    with_audience := m.visibility NOT IN ('team', 'public') OR a.user_id IS NULL OR a.role <> 'client';
    FOREACH m.branch IN ARRAY NULL::text || array_remove(ARRAY[a.branch], NULL) LOOP
        draft_marks := draft_marks || ARRAY(
            SELECT mark FROM _replay_marks_of(m, m.valid_from IS NOT NULL, draft ? 'is_imported', false, with_audience));
        IF m.kind = 'chunk' THEN
            location_marks := location_marks || ARRAY(SELECT mark FROM _replay_marks_of(_as_location(m), false, false, false, with_audience));
        END IF;
    END LOOP;
    IF m.kind = 'chunk' THEN
        RETURN QUERY
        WITH found AS MATERIALIZED (SELECT * FROM replay_marks WHERE tenant = a.tenant AND mark = ANY (location_marks))
        SELECT * FROM found WHERE _rereads(m, found.entry);
    END IF;
    RETURN QUERY
    SELECT * FROM replay_marks WHERE tenant = a.tenant AND mark = ANY (draft_marks)
      -- Two people may have said the same words in the same minute, and only one of those was forgotten.
      AND NOT EXISTS (
          SELECT FROM memories o WHERE o.ref = m.ref AND starts_with(o.ref, 'import:') AND o.tenant = a.tenant
            AND o.replaced_at IS NULL AND o.hidden_from > _now()
            AND (o.user_id, o.agent_id, o.project_id, o.chat_id) IS NOT DISTINCT FROM (m.user_id, m.agent_id, m.project_id, m.chat_id));
END $$;

-- Handles a marked draft if the scope has `bring_back`: 'forgotten', or 'all' to include purged erasures. Returns null
-- if the draft may now be written, 'restored' if its old memory was restored instead, and otherwise the reason to skip
-- it.
CREATE OR REPLACE FUNCTION _bring_back(scope jsonb, a _actor, draft jsonb, marks replay_marks[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    entries bigint[] := ARRAY(SELECT DISTINCT entry FROM unnest(marks));
    old memories;
    outcome text;
BEGIN
    IF EXISTS (SELECT FROM unnest(marks) WHERE is_erased)
       AND (scope->>'bring_back' <> 'all' OR EXISTS (SELECT FROM memories WHERE entry = ANY (entries) AND erased_at IS NOT NULL)) THEN
        RETURN 'erased';
    END IF;
    -- A ref or an id belongs to one memory, so until its purge that memory is restored instead of stored twice.
    FOR old IN SELECT * FROM memories WHERE entry = ANY (entries) AND draft ?| '{ref,id}' LOOP
        BEGIN
            PERFORM _set_forgotten(scope || jsonb_build_object('user', coalesce(a.user_id, old.user_id)), old.id, false);
            outcome := 'restored';
        EXCEPTION WHEN SQLSTATE 'RT001' OR SQLSTATE 'RT002' OR SQLSTATE 'RT003' THEN
            outcome := 'forgotten';  -- This scope may not restore it.
        END;
        PERFORM _enter(scope);
    END LOOP;
    IF outcome IS NULL THEN
        DELETE FROM replay_marks WHERE entry = ANY (entries);
        -- A dry run is rolled back, so its write would meet these marks again.
        outcome := CASE WHEN scope->'dry_run' = 'true' THEN 'restored' END;
    END IF;
    RETURN outcome;
END $$;

-- For each draft, the reason to skip it ('erased', 'forgotten' or 'restored'), or null to write it. Call it after
-- `_enter`.
CREATE OR REPLACE FUNCTION _skip_reasons(scope jsonb, drafts jsonb) RETURNS text[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor;
    has_marks boolean;
    open erasures[];
    draft jsonb;
    marks replay_marks[];
    skip_reasons text[] := '{}';
BEGIN
    -- Most writes have nothing that a replay could be recognised by.
    IF NOT drafts @? '$[*] ? (@.ref != null || @.valid_from != null || @.document != null || @.is_imported == true)' THEN
        RETURN skip_reasons;
    END IF;
    a := _current_actor();
    has_marks := EXISTS (SELECT FROM replay_marks WHERE tenant = a.tenant);
    open := ARRAY(SELECT e FROM erasures e WHERE tenant = a.tenant AND status IN ('executed', 'purging') AND _takes_all(e));
    FOR draft IN SELECT jsonb_array_elements(drafts) WHERE has_marks OR open <> '{}' LOOP
        marks := ARRAY(SELECT k FROM _matching_marks(a, draft) k);
        skip_reasons := skip_reasons || CASE
            -- Until its purge an erasure still names its subject, so their older messages are skipped even without a mark.
            WHEN open <> '{}' AND (draft->>'kind' = 'message' OR draft ? 'is_imported') AND EXISTS (
                SELECT FROM unnest(open) e WHERE (draft->>'valid_from')::timestamptz < e.executed_at AND e.subject = CASE e.subject_kind
                    WHEN 'user' THEN coalesce(_user_named(a.tenant, draft->>'user'), a.user_id) WHEN 'chat' THEN a.chat_id END) THEN 'erased'
            WHEN marks = '{}' THEN NULL
            WHEN scope->>'bring_back' IS NOT NULL THEN _bring_back(scope, a, draft, marks)
            WHEN EXISTS (SELECT FROM unnest(marks) WHERE is_erased) THEN 'erased'
            ELSE 'forgotten' END;
    END LOOP;
    RETURN skip_reasons;
END $$;
CALL _plan_by_index('_skip_reasons');

CREATE OR REPLACE FUNCTION _refuse_erased() RETURNS void LANGUAGE sql STABLE
RETURN _fail('Conflict', 'This was erased, or dates from before an erasure, so nothing was stored. Remove it from your own copy, and send the rest again. A new message needs a new ref and its own time.');

-- The placeholder that is returned for a skipped draft. Version 0 means that it is not stored.
CREATE OR REPLACE FUNCTION _skipped_result(d _draft, f _filter) RETURNS _memory_result LANGUAGE plpgsql AS $$
DECLARE
    m memories;
BEGIN
    d.derived_from := NULL;
    m := _build_memory(d, _current_actor());
    m.id := '00000000-0000-0000-0000-000000000000';
    m.version := 0;
    m.recorded_at := least(m.valid_from, _now() - interval '1 microsecond');
    RETURN _to_result(m, f);
END $$;

-- A result for each draft, in order. `entries` are the versions of the drafts that were not skipped.
CREATE OR REPLACE FUNCTION _write_results(entries bigint[], items _draft[], skip_reasons text[], f _filter) RETURNS SETOF _memory_result
LANGUAGE plpgsql AS $$
DECLARE
    taken integer := 0;
BEGIN
    IF cardinality(entries) = cardinality(items) THEN
        RETURN QUERY SELECT * FROM _read_written(entries, f);
        RETURN;
    END IF;
    FOR place IN 1..cardinality(items) LOOP
        IF skip_reasons[place] IS NULL THEN
            taken := taken + 1;
            RETURN QUERY SELECT * FROM _read_written(ARRAY[entries[taken]], f);
        ELSE
            RETURN NEXT _skipped_result(items[place], f);
        END IF;
    END LOOP;
END $$;

-- Runs `_skip_reasons` ahead of an import's write, so that the import can count what it skips and what it restores.
CREATE OR REPLACE FUNCTION _screen_import(scope jsonb, drafts jsonb) RETURNS text[] LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _lock_tenant(scope->>'tenant', alone => false);
    PERFORM _enter(scope);
    RETURN _skip_reasons(scope, drafts);
END $$;

-- As `_skip_reasons`, for one memory of a Reticent export, matched by id. If both the export and the store have it as
-- forgotten, it is not skipped.
CREATE OR REPLACE FUNCTION _export_skip_reason(scope jsonb, a _actor, item jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    latest jsonb := item->'versions'->-1;
    draft jsonb := jsonb_build_object('id', item->'id', 'user', latest->'user');
    marks replay_marks[] := ARRAY(SELECT k FROM _matching_marks(a, draft) k WHERE (a.user_id <> _user_named(a.tenant, latest->>'user')) IS NOT TRUE);
    is_erased boolean := EXISTS (SELECT FROM unnest(marks) k WHERE k.is_erased);
BEGIN
    IF marks = '{}' OR NOT is_erased AND latest ? 'forgotten_at' AND EXISTS (SELECT FROM memories WHERE entry = (marks[1]).entry) THEN
        RETURN NULL;
    ELSIF scope->>'bring_back' IS NOT NULL THEN
        RETURN _bring_back(scope || jsonb_strip_nulls(jsonb_build_object(
            'agent', latest->'agent', 'project', latest->'project', 'chat', latest->'chat')), a, draft, marks);
    END IF;
    RETURN CASE WHEN is_erased THEN 'erased' ELSE 'forgotten' END;
END $$;

-- Forgets a document whose file has left a synced folder. It leaves no marks, so the file is ingested again if it
-- returns.
CREATE OR REPLACE FUNCTION _withdraw_document(scope jsonb, name text) RETURNS uuid LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    first_chunk uuid := _set_document_forgotten(scope, name, true);
BEGIN
    DELETE FROM replay_marks WHERE NOT is_erased AND entry = ANY (ARRAY(
        SELECT v.entry FROM memories m JOIN memories v USING (id, tenant)
        WHERE m.tenant = scope->>'tenant' AND m.forgotten_at = _now() AND m.document = name));
    RETURN first_chunk;
END $$;

-- Whether a platform's delivery repeats an erased or forgotten message, whatever the platform's clock says.
CREATE OR REPLACE FUNCTION _is_replayed_delivery(tenant_id text, address text, ref text, words text, sent timestamptz) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor;
BEGIN
    a.tenant := tenant_id;
    a.chat_id := coalesce((SELECT chat_id FROM bot_rooms r WHERE tenant = tenant_id AND r.address = _is_replayed_delivery.address), address);
    RETURN EXISTS (SELECT FROM _matching_marks(a, jsonb_build_object('kind', 'message', 'ref', ref, 'text', words, 'valid_from', sent)));
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _skip_reasons, _refuse_erased, _skipped_result, _write_results');
