-- The access log, the pseudonyms by which it names people, and the counters of rate limits.

CREATE OR REPLACE FUNCTION _tombstone(kind text, name text) RETURNS integer LANGUAGE sql IMMUTABLE RETURN hashtext(kind || ':' || name) & 65535;

CREATE OR REPLACE FUNCTION _pseudonym(tenant_id text, wanted_kind text, name text) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = reticent, pg_temp AS $$
DECLARE
    found_pseudonym text;
    is_back boolean;
BEGIN
    LOOP
        SELECT pseudonym INTO found_pseudonym FROM pseudonyms
        WHERE tenant = tenant_id AND kind = wanted_kind AND id = name AND is_current;
        EXIT WHEN FOUND;
        IF EXISTS (SELECT FROM tombstones WHERE tenant = tenant_id AND mark = _tombstone(wanted_kind, name) AND until > _now()) THEN
            EXECUTE format('SELECT EXISTS (SELECT FROM %I WHERE tenant = $1 AND id = $2)', wanted_kind || 's') INTO is_back USING tenant_id, name;
            IF NOT is_back THEN
                RETURN left(wanted_kind, 1) || '_erased';
            END IF;
        END IF;
        INSERT INTO pseudonyms
        VALUES (tenant_id, left(wanted_kind, 1) || '_' || right(gen_random_uuid()::text, 12), wanted_kind, name)
        ON CONFLICT DO NOTHING;
    END LOOP;
    RETURN found_pseudonym;
END $$;

CREATE OR REPLACE FUNCTION _pseudonyms_of(tenant_id text, wanted_kind text, name text) RETURNS text[] LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT pseudonym FROM pseudonyms WHERE tenant = tenant_id AND kind = wanted_kind AND id = name AND is_current
    UNION ALL
    SELECT pseudonym FROM pseudonyms WHERE tenant = tenant_id AND kind = wanted_kind AND id = name AND NOT is_current);

CREATE OR REPLACE FUNCTION _is_being_purged(tenant_id text, person text) RETURNS boolean LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM erasures e WHERE tenant = tenant_id AND status = 'purging' AND subject_kind = 'user' AND subject = person AND _takes_all(e));
END $$;

CREATE OR REPLACE FUNCTION _unlabelled(entry access_log) RETURNS access_log LANGUAGE sql STABLE
RETURN jsonb_populate_record(entry, '{"request_id": null, "trace_id": null, "source": null, "workflow": null, "feature": null, "area": null}');

-- The only update that the log allows: a purge removes its subject's labels and names.
CREATE OR REPLACE FUNCTION _refuse_but_unlabelling() RETURNS trigger LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    IF to_jsonb(NEW) = to_jsonb(_unlabelled(jsonb_populate_record(NULL::access_log, to_jsonb(OLD)))) AND EXISTS (
        SELECT FROM pseudonyms WHERE tenant = OLD.tenant AND pseudonym = OLD.user_pseudonym
          AND (_is_being_purged(tenant, id) OR _is_being_purged(tenant, _user_named(tenant, id)))) THEN
        RETURN NEW;
    ELSIF _is_scrubbing(jsonb_populate_record(NULL::access_log, to_jsonb(OLD)), jsonb_populate_record(NULL::access_log, to_jsonb(NEW))) THEN
        RETURN NEW;
    END IF;
    PERFORM _fail('Forbidden', 'The table %I is append-only.', TG_TABLE_NAME::text);
END $$;

CREATE TRIGGER no_change BEFORE UPDATE ON access_log FOR EACH ROW EXECUTE FUNCTION _refuse_but_unlabelling();
CREATE TRIGGER no_deletion BEFORE DELETE ON access_log FOR EACH ROW EXECUTE FUNCTION _refuse_change();
CREATE TRIGGER no_truncation BEFORE TRUNCATE ON access_log EXECUTE FUNCTION _refuse_change();

-- `facts` has the log's columns, but names people by id. Returns the user's pseudonym.
CREATE OR REPLACE FUNCTION _log(scope jsonb, facts jsonb) RETURNS text LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    entry access_log := jsonb_populate_record(NULL::access_log, facts);
    acting_user text;
    is_viewing_as boolean := coalesce((facts->'is_viewing_as')::boolean, false);
BEGIN
    entry.at := coalesce(entry.at, _now());
    entry.number := nextval('access_numbers');
    entry.tenant := scope->>'tenant';
    acting_user := _user_named(entry.tenant, coalesce(scope->'bound'->>'user', scope->>'user'));
    entry.user_pseudonym := _pseudonym(entry.tenant, 'user', acting_user);
    -- A row that is written after a purge must not restore the labels and names that it removed.
    IF entry.user_pseudonym = 'u_erased' OR _is_being_purged(entry.tenant, acting_user) THEN
        entry := _unlabelled(entry);
    END IF;
    entry.chat_pseudonym := _pseudonym(entry.tenant, 'chat', scope->>'chat');
    entry.agent := coalesce(scope->'bound'->>'agent', scope->>'agent');
    entry.project := coalesce(scope->'bound'->>'project', scope->>'project');
    IF entry.project IS NULL AND entry.chat_pseudonym IS NOT NULL THEN
        entry.project := (SELECT project_id FROM chats WHERE tenant = entry.tenant AND id = scope->>'chat');
    END IF;
    entry.area := scope->>'area';
    entry.cached := coalesce(entry.cached, false);
    entry.subject := CASE facts->>'subject_kind'
        WHEN 'user' THEN _pseudonym(entry.tenant, 'user', _user_named(entry.tenant, entry.subject))
        WHEN 'chat' THEN _pseudonym(entry.tenant, 'chat', entry.subject) ELSE entry.subject END;
    -- These operations return the memory that they change, so they count as a read unless its owner calls.
    IF entry.operation IN ('rate', 'revise', 'revert', 'detach') AND entry.outcome = 'ok' THEN
        entry.owners := ARRAY(
            SELECT DISTINCT user_id FROM memories WHERE id = ANY (entry.memory_ids) AND tenant = entry.tenant
              AND user_id IS NOT NULL AND (is_viewing_as OR user_id IS DISTINCT FROM acting_user));
    END IF;
    IF entry.owners = ARRAY[acting_user] THEN
        entry.owners := ARRAY[entry.user_pseudonym];
    ELSIF entry.owners <> '{}' THEN
        entry.owners := ARRAY(SELECT _pseudonym(entry.tenant, 'user', owner) FROM unnest(entry.owners) owner ORDER BY owner);
    END IF;
    IF is_viewing_as THEN
        entry.viewed_as := entry.user_pseudonym;
        entry.user_pseudonym := NULL;
    END IF;
    IF to_regclass(to_char(entry.at AT TIME ZONE 'UTC', '"reticent.access_log_"YYYY_MM')) IS NULL THEN
        PERFORM _add_log_partition(entry.at);
    END IF;
    INSERT INTO access_log VALUES (entry.*);
    -- In one transaction with their row, so that the log accounts for every use.
    IF entry.uses > 0 THEN
        PERFORM _boost(entry.tenant, entry.memory_ids[:entry.uses], NULL, entry.at);
    END IF;
    RETURN entry.user_pseudonym;
END $$;

CREATE OR REPLACE FUNCTION _key_of(l access_log) RETURNS keys LANGUAGE sql STABLE
RETURN (SELECT k FROM keys k WHERE k.tenant = l.tenant AND k.id = CASE WHEN l.credential ~ '^[0-9a-f-]{36}$' THEN l.credential::uuid END);

-- Who made a call, as shown to the owner of the memories. The name of another user's own key is left out, and so is a
-- source that the caller supplied as free text.
CREATE OR REPLACE FUNCTION _reader_of(
    l access_log, owner text, OUT reader text, OUT credential text, OUT key_name text, OUT source text, OUT viewed_as text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT (SELECT id FROM pseudonyms WHERE tenant = l.tenant AND pseudonym = l.user_pseudonym), l.credential,
           (SELECT k.name FROM _key_of(l) k WHERE coalesce(k.user_id = owner, true)),
           CASE WHEN l.source IN ('library', 'http', 'cli', 'sql', 'mcp', 'dashboard') THEN l.source END,
           (SELECT id FROM pseudonyms WHERE tenant = l.tenant AND pseudonym = l.viewed_as);
END;

-- Who read the scope's user's own memories, newest first. It shows nothing else of those calls.
CREATE OR REPLACE FUNCTION _readings(scope jsonb, memory_id uuid, since timestamptz, until timestamptz, most integer)
RETURNS TABLE (at timestamptz, operation text, reader text, agent text, memory_ids uuid[],
               credential text, key_name text, source text, viewed_as text)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    a _actor;
    known text[];
    written timestamptz;
    span interval := '1 hour';
    start timestamptz;
    told integer;
BEGIN
    PERFORM _enter(scope || '{"for_owner": true}');
    a := _current_actor();
    IF a.user_id IS NULL OR a.chat_id IS NOT NULL THEN
        PERFORM _fail('InvalidInput', 'Only a user who is alone is told who read their memories. Use a scope with a user and no chat.');
    ELSIF memory_id IS NOT NULL THEN
        SELECT min(least(arrived_at, recorded_at)) INTO written FROM memories m
        WHERE id = memory_id AND user_id = a.user_id AND _is_within_bindings(m, a);
        PERFORM _no_such_memory(memory_id::text) WHERE written IS NULL;
    END IF;
    known := _pseudonyms_of(a.tenant, 'user', a.user_id);
    -- No one read it before it was written. A row that had to wait has its process's clock, hence the margin.
    SELECT greatest(since, min(l.at), written - interval '24 hours'), least(until, max(l.at) + interval '1 microsecond')
    INTO since, until FROM access_log l WHERE l.tenant = a.tenant;
    -- The index on owners has no order, so this steps back through ever longer periods until it has enough.
    WHILE most > 0 AND since < until LOOP
        start := CASE WHEN until - since > span THEN until - span ELSE since END;
        RETURN QUERY
        SELECT l.at, l.operation, who.reader, l.agent, coalesce(own.ids, '{}'), who.credential, who.key_name, who.source, who.viewed_as
        FROM (
            SELECT * FROM access_log l
            WHERE l.tenant = a.tenant AND l.owners <> '{}' AND l.owners && known AND l.at >= start AND l.at < until
              AND (memory_id IS NULL OR memory_id = ANY (l.memory_ids))
            ORDER BY l.at DESC, l.number DESC
        ) l, LATERAL (
            SELECT array_agg(read) AS ids FROM unnest(l.memory_ids) read
            WHERE read = coalesce(memory_id, read)
              AND EXISTS (SELECT FROM memories m WHERE id = read AND user_id = a.user_id AND _is_within_bindings(m, a))
        ) own, _reader_of(l, a.user_id) who
        -- Release 0.1.0 did not log an export's memories.
        WHERE own.ids IS NOT NULL OR l.memory_ids = '{}' AND l.operation = 'privacy.export' LIMIT most;
        GET DIAGNOSTICS told = ROW_COUNT;
        most := most - told;
        until := start;
        span := 4 * span;
    END LOOP;
END $$;

-- Counts a call, and returns the seconds to wait if it is one too many. A window opens with its first call.
CREATE OR REPLACE FUNCTION _count_call(tenant_id text, bucket_name text, most integer, seconds integer) RETURNS integer
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO rate_windows AS w VALUES (tenant_id, bucket_name, _now() + make_interval(secs => seconds), 1)
    ON CONFLICT (tenant, bucket) DO UPDATE SET
        ends_at = CASE WHEN w.ends_at <= _now() THEN excluded.ends_at ELSE w.ends_at END,
        calls = CASE WHEN w.ends_at <= _now() THEN 1 ELSE least(w.calls, most) + 1 END
    RETURNING CASE WHEN calls > most THEN ceil(extract(epoch FROM ends_at - _now()))::integer END;
END;
DO $$
DECLARE
    month regclass;
BEGIN
    PERFORM _add_log_partition(now());
    -- Partitions inherit only row triggers.
    FOR month IN SELECT inhrelid FROM pg_inherits WHERE inhparent = 'access_log'::regclass LOOP
        EXECUTE format('CREATE OR REPLACE TRIGGER no_truncation BEFORE TRUNCATE ON %s EXECUTE FUNCTION _refuse_change()', month);
    END LOOP;
END $$;
