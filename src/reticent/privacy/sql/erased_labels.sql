-- The free text that a purge removes outside the memories: in requests for erasure, and in the access log.

-- The legal basis if it only cites a law, such as "GDPR Art. 17(1)(a)". Anything else may be personal, and gives null.
CREATE OR REPLACE FUNCTION _citation(legal_basis text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN legal_basis ~* (
    '^((UK |EU )?(GDPR|CCPA|CPRA|HIPAA|LGPD),? ?)?((Art\.?|Article|Sec\.?|Section|\u00a7) ?\d{1,4}(\.\d{1,3})?( ?\([0-9a-z]\)){0,3})?'
    ',?( (UK |EU )?(GDPR|CCPA|CPRA|HIPAA|LGPD))?$') THEN legal_basis END;

-- How the log refers to the subject: by its pseudonyms, and by the ids of the requests about it.
CREATE OR REPLACE FUNCTION _log_references(e erasures) RETURNS text[] LANGUAGE sql STABLE
RETURN e.pseudonym || ARRAY(
    SELECT unnest(_pseudonyms_of(e.tenant, e.subject_kind, name)) FROM unnest(_names_of(e)) name
    UNION SELECT id::text FROM erasures WHERE tenant = e.tenant AND subject_kind = e.subject_kind AND subject = ANY (_names_of(e)));

-- Whether a call was by the subject, in its chat or about it, or was a service's call that touched only the subject's memories.
CREATE OR REPLACE FUNCTION _is_call_of(l access_log, known text[]) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (l.user_pseudonym = ANY (known) OR l.chat_pseudonym = ANY (known) OR l.subject = ANY (known)
        OR l.user_pseudonym IS NULL AND l.owners <> '{}' AND l.owners <@ known) IS TRUE;

-- A row of the log as the purge leaves it: the subject's calls have no labels, and no other call's label names the subject.
CREATE OR REPLACE FUNCTION _scrubbed_call(l access_log, e erasures, known text[]) RETURNS access_log LANGUAGE plpgsql STABLE AS $$
DECLARE
    is_own boolean := _is_call_of(l, known);
BEGIN
    l := jsonb_populate_record(l, (
        SELECT coalesce(jsonb_object_agg(key, NULL::text), '{}') FROM jsonb_each_text(to_jsonb(l))
        WHERE key = ANY ('{request_id,trace_id,source,workflow,feature,area}')
          -- The source of someone else's call is evidence about that caller, so it stays.
          AND (is_own AND (key <> 'source' OR l.user_pseudonym = ANY (known)) OR _has_name(value, e.name_pattern))));
    -- If the agent or the project does not exist, its name is just text that the caller typed.
    IF e.subject_kind = 'agent' AND l.agent = e.subject THEN
        l.agent := e.pseudonym;
    ELSIF (is_own AND l.outcome <> 'ok' OR _has_name(l.agent, e.name_pattern))
          AND NOT EXISTS (SELECT FROM agents WHERE tenant = l.tenant AND id = l.agent) THEN
        l.agent := NULL;
    END IF;
    IF e.subject_kind = 'project' AND l.project = e.subject THEN
        l.project := e.pseudonym;
    ELSIF (is_own AND l.outcome <> 'ok' OR _has_name(l.project, e.name_pattern))
          AND NOT EXISTS (SELECT FROM projects WHERE tenant = l.tenant AND id = l.project) THEN
        l.project := NULL;
    END IF;
    IF e.subject_kind IN ('agent', 'project') AND (starts_with(l.operation, e.subject_kind || 's.') OR l.operation = 'privacy.export')
       AND strpos(' to ' || l.subject || ' to ', ' to ' || e.subject || ' to ') > 0 THEN
        l.subject := e.pseudonym;
    END IF;
    RETURN l;
END $$;

-- Whether a purge that is under way would make exactly this change. The log's trigger allows no other.
CREATE OR REPLACE FUNCTION _is_scrubbing(old access_log, new access_log) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM erasures e WHERE tenant = old.tenant AND status = 'purging' AND subject IS NOT NULL AND _takes_all(e)
          AND to_jsonb(new) = to_jsonb(_scrubbed_call(old, e, _log_references(e))));
END $$;

-- Scans the tenant's whole log once, without blocking writers. The purge's last step scans only the newest rows again.
CREATE OR REPLACE FUNCTION _scrub_log(e erasures) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    known text[] := _log_references(e);
    -- A row that was written late, after an outage, still has the time of its call.
    since timestamptz := coalesce(e.log_scrubbed_at - interval '1 hour', '-infinity');
    until timestamptz := CASE WHEN _has_written_since(e) THEN e.executed_at ELSE 'infinity' END;
    old access_log;
    new access_log;
    changed integer := 0;
BEGIN
    IF e.subject IS NULL OR NOT _takes_all(e) THEN
        RETURN;
    ELSIF e.name_pattern IS NULL THEN
        -- An earlier release began this purge.
        UPDATE erasures SET name_pattern = _name_pattern(e) WHERE tenant = e.tenant AND id = e.id RETURNING * INTO e;
    END IF;
    FOR old IN
        SELECT * FROM access_log l WHERE tenant = e.tenant AND at BETWEEN since AND until AND (
            _is_call_of(l, known) AND (outcome <> 'ok' OR num_nonnulls(request_id, trace_id, workflow, feature, area) > 0)
            OR _has_name(concat_ws(' ', request_id, trace_id, source, workflow, feature, area, agent, project, subject), e.name_pattern))
    LOOP
        new := _scrubbed_call(old, e, known);
        CONTINUE WHEN to_jsonb(new) = to_jsonb(old);
        UPDATE access_log SET (request_id, trace_id, source, workflow, feature, area, agent, project, subject) =
            (new.request_id, new.trace_id, new.source, new.workflow, new.feature, new.area, new.agent, new.project, new.subject)
        WHERE tenant = e.tenant AND at = old.at AND number = old.number;
        changed := changed + 1;
    END LOOP;
    UPDATE erasures SET log_scrubbed_at = _now(),
        found = erasures.found || jsonb_build_object('access_log', coalesce((erasures.found->'access_log')::bigint, 0) + changed)
    WHERE tenant = e.tenant AND id = e.id;
END $$;
