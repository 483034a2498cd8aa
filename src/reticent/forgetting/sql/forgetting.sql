-- Forgets by description, undoes that, and purges what the undo needed. These functions run as the owner, so they apply
-- `_readable` and `_may_forget` themselves. No table and no log gets the description.

-- `memories` are those that the room could read: as they were if forgotten, and as they are if `rewritten`.
CREATE TYPE _forgetting AS (
    id uuid, memories _memory_result[], rewritten uuid[], values_removed integer, others_remain boolean, is_unclear boolean
);

CREATE TYPE forget_about_report AS (
    id uuid, memories uuid[], rewritten uuid[], values_removed integer, others_remain boolean, is_unclear boolean, texts text[]
);

-- Every process drops its caches when this count changes.
CREATE OR REPLACE FUNCTION _log_rewrite(scope jsonb, action text, forgetting_id uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _attest(jsonb_build_object('tenant', scope->'tenant', 'credential', coalesce(scope->>'credential', scope->>'credential_id', 'database'),
        'user', (_current_actor()).user_id), action, jsonb_build_object('reference', forgetting_id));
    UPDATE compliance_heads SET erasures = erasures + 1 WHERE tenant = scope->>'tenant';
END $$;

-- Removes values from these versions, and from what was derived from those that held them, as forgetting would take that
-- too. In the `meant` versions, a short value needs no label beside it.
CREATE OR REPLACE FUNCTION _remove_values(report _forgetting, named text[], labels text[], kept text[], forgettable bigint[], visible bigint[], meant bigint[])
RETURNS _forgetting LANGUAGE plpgsql AS $$
DECLARE
    tenant_id text := (_current_actor()).tenant;
    value text;
    v _value;
    holding bigint[];
    changed bigint[];
    sure bigint[];
    known text[];
    is_any_clear boolean := false;
BEGIN
    FOR value IN SELECT min(one) FROM unnest(named) one WHERE _bare(one) <> '' AND _bare(one) NOT IN (SELECT _bare(unnest(kept))) GROUP BY _bare(one) ORDER BY length(_bare(one)) DESC LOOP
        v := _value_to_remove(value, labels, kept);
        holding := ARRAY(SELECT entry FROM memories m WHERE entry = ANY (forgettable) AND _may_hold(m, v.pattern));
        -- A time or a date means that thing beside another of the values.
        sure := meant || ARRAY(SELECT entry FROM removed_values WHERE forgetting = report.id AND v.is_everyday AND v.near IS NOT NULL);
        -- With nothing to tell its meanings apart, a short value is clear only if it was said once.
        IF v.near IS NOT NULL AND labels = '{}' AND meant = '{}' THEN
            sure := ARRAY(SELECT unnest(holding) INTERSECT SELECT unnest(visible));
            CONTINUE WHEN (SELECT count(DISTINCT id) FROM memories WHERE entry = ANY (sure) AND role IS DISTINCT FROM 'assistant' AND derived_from = '{}') <> 1;
        END IF;
        is_any_clear := true;
        changed := ARRAY(
            SELECT entry FROM memories m, _rule_for(v, m, labels, entry = ANY (sure)) rule
            WHERE entry = ANY (holding) AND rule IS NOT NULL AND _changes_by(m, rule) IS NOT NULL);
        -- It also does in a sentence that shares three words with one where it was found.
        IF v.is_everyday AND v.near IS NOT NULL THEN
            known := ARRAY(SELECT _stems_beside(text, v.pattern) FROM memories WHERE entry = ANY (changed) AND role IS DISTINCT FROM 'assistant');
            changed := changed || ARRAY(
                SELECT entry FROM memories WHERE entry = ANY (holding) AND entry <> ALL (changed)
                  AND (SELECT count(*) FROM _stems_beside(text, v.pattern) stem WHERE stem = ANY (known)) >= 3);
            sure := sure || changed;
        END IF;
        sure := sure || ARRAY(SELECT _replies_to(m) FROM memories m WHERE entry = ANY (changed));
        holding := ARRAY(
            SELECT unnest(holding)
            UNION SELECT entry FROM memories WHERE tenant = tenant_id AND erased_at IS NULL
              AND id = ANY (_with_descendants(tenant_id, ARRAY(SELECT DISTINCT id FROM memories WHERE entry = ANY (changed))))
              AND (derived_from <> '{}' OR tied_to <> '{}' OR forked_from IS NOT NULL)
            UNION SELECT entry FROM memories WHERE role = 'assistant' AND erased_at IS NULL
              AND entry = ANY (ARRAY(SELECT _later_replies(m) FROM memories m WHERE entry = ANY (changed) AND kind = 'message')) ORDER BY 1);
        changed := ARRAY(
            SELECT entry FROM (SELECT entry, _rule_for(v, m, labels, entry = ANY (sure)) AS rule FROM memories m WHERE entry = ANY (holding) AND _may_hold(m, v.pattern) OFFSET 0) ruled
            WHERE CASE WHEN rule IS NOT NULL THEN _remove_from(entry, rule, report.id, _now()) END);
        report.values_removed := report.values_removed + (changed && visible)::integer;
        report.rewritten := ARRAY(SELECT unnest(report.rewritten) UNION SELECT id FROM memories WHERE entry = ANY (changed) AND entry IN (SELECT unnest(visible)));
        report.others_remain := report.others_remain OR EXISTS (
            SELECT FROM memories m, _rule_for(v, m, labels, false) rule
            WHERE entry = ANY (ARRAY(SELECT unnest(visible) EXCEPT SELECT unnest(holding || forgettable)))
              AND CASE WHEN rule IS NOT NULL AND _may_hold(m, v.pattern) THEN _changes_by(m, rule) IS NOT NULL END);
    END LOOP;
    report.is_unclear := NOT is_any_clear;
    RETURN report;
END $$;

-- `request` has the fields of `Forgetter.forget`'s arguments, and `vectors`: one for each of `_topic_parts`, or one for all.
CREATE OR REPLACE FUNCTION _carry_out_forgetting(scope jsonb, request jsonb) RETURNS _forgetting LANGUAGE plpgsql SET jit = off AS $$
DECLARE
    is_confined boolean := request->'confined' = 'true';
    entered jsonb := scope || '{"for_owner": true}' || CASE WHEN is_confined THEN '{}' ELSE '{"projects": "*", "chats": "*"}' END::jsonb;
    readable bigint[] := _enter(entered);
    a _actor := _current_actor();
    description text := (_split_description(request->>'text')).target;
    is_personal boolean := description ~* _english('personal');
    named text[] := ARRAY(SELECT jsonb_array_elements_text(request->'values'));
    kept text[] := ARRAY(SELECT jsonb_array_elements_text(request->'kept')) || ARRAY(
        SELECT unnest(_named_values((_split_description(request->>'text')).staying)) EXCEPT SELECT unnest(named));
    report _forgetting := (gen_random_uuid(), '{}', '{}', 0, false, false);
    -- Versions: those that the room may read; those of them that may be chosen; and so on.
    visible bigint[];
    choosable bigint[];
    spoken bigint[];
    pointed bigint[];
    asking bigint[];
    chosen bigint[];
    parts text[];
    vector real[];
    active models;
    target uuid;
    forgotten uuid[] := '{}';
    shown uuid[] := '{}';
BEGIN
    PERFORM _require(a.branch IS NULL, 'InvalidInput', 'Forgetting by description applies to every branch. Use a scope without one.');
    SELECT coalesce(array_agg(entry), '{}'),
        coalesce(array_agg(entry) FILTER (WHERE may_forget AND (is_own OR a.user_id IS NULL OR NOT (is_personal OR request->'own_only' = 'true'))), '{}'),
        coalesce(array_agg(entry) FILTER (WHERE kind IN ('message', 'note') AND NOT is_request), '{}'),
        coalesce(array_agg(entry) FILTER (WHERE may_forget AND request->'ids' ? id::text), '{}'),
        coalesce(array_agg(entry) FILTER (WHERE may_forget AND is_request), '{}')
    INTO visible, choosable, spoken, pointed, asking
    FROM memories m, LATERAL (SELECT _may_forget(m, a, readable), user_id = a.user_id, coalesce(id::text = request->>'request_id', false)) facts (may_forget, is_own, is_request)
    WHERE space = ANY (readable) AND hidden_from > _now();

    IF named = '{}' THEN
        named := nullif(_named_values(description), '{}');
    END IF;
    IF named IS NULL THEN
        named := _resolved_values(description, ARRAY(SELECT unnest(choosable) INTERSECT SELECT unnest(spoken)), pointed);
        -- "That number" has no label, so it is known only by where it was found.
        IF named <> '{}' AND pointed = '{}' AND _label_stems(description, '{}') = '{}' THEN
            pointed := ARRAY(SELECT entry FROM memories WHERE entry = ANY (choosable) AND role IS DISTINCT FROM 'assistant' AND strpos(text, named[1]) > 0 ORDER BY arrived_at DESC LIMIT 1);
        END IF;
    END IF;

    IF named IS NOT NULL THEN
        -- A code within a longer value also stands alone.
        named := named || ARRAY(
            SELECT value FROM unnest(named) whole, _values_in(whole)
            WHERE _sort_of(whole) = 'phrase' AND sort IN ('number', 'code', 'email', 'amount') AND length(_bare(value)) >= 4 AND value !~ '^(?:19|20)\d\d$'
              AND NOT EXISTS (SELECT FROM unnest(kept) other WHERE strpos(other, value) > 0));
        report := _remove_values(report, named, _label_stems(description, named), kept, ARRAY(
            SELECT entry FROM memories m WHERE space = ANY (readable) AND erased_at IS NULL AND _may_forget(m, a, readable)
            UNION SELECT entry FROM memories m WHERE NOT is_confined AND tenant = a.tenant AND user_id = a.user_id AND erased_at IS NULL AND _may_forget(m, a, readable)
            UNION SELECT entry FROM memories m WHERE NOT is_confined AND a.user_id IS NULL AND erased_at IS NULL AND _may_forget(m, a, readable)
              AND space = ANY (ARRAY(SELECT id FROM spaces WHERE tenant = a.tenant AND holder = 'shared'))), visible, pointed || asking);
        UPDATE removed_values SET rule = CASE WHEN request->'once' = 'true' THEN rule - 'repeats' ELSE rule || '{"confined": true}' END
        WHERE forgetting = report.id AND (is_confined OR request->'once' = 'true');
        PERFORM _log_rewrite(scope, 'values.remove', report.id) WHERE EXISTS (SELECT FROM removed_values WHERE forgetting = report.id);
        shown := report.rewritten;
    ELSE
        parts := CASE WHEN pointed = '{}' THEN _topic_parts(description) ELSE '{}' END;
        chosen := '{}';
        FOR place IN 1..cardinality(parts) LOOP
            vector := nullif(ARRAY(SELECT jsonb_array_elements_text(coalesce(request->'vectors'->(place - 1), request->'vectors'->0))::real), '{}');
            active := _active_model(a.tenant, request->>'model', cardinality(vector));
            chosen := chosen || _on_topic(spoken, parts[place], is_personal, active, vector);
        END LOOP;
        report.is_unclear := pointed = '{}' AND NOT chosen && choosable;
        pointed := pointed || ARRAY(SELECT unnest(chosen) INTERSECT SELECT unnest(choosable));
        -- A request that names the topic reveals it.
        pointed := pointed || CASE WHEN parts <> '{}' AND NOT report.is_unclear THEN asking END;
        pointed := pointed || ARRAY(SELECT _replies_to(m) FROM memories m WHERE entry = ANY (pointed) INTERSECT SELECT unnest(choosable));
        FOR target IN SELECT coalesce(forked_from, id) FROM memories WHERE entry = ANY (pointed) GROUP BY 1 ORDER BY min(entry) LOOP
            -- It may have gone with an earlier one.
            CONTINUE WHEN NOT EXISTS (
                SELECT FROM memories m WHERE id = target AND tenant = a.tenant AND replaced_at IS NULL AND hidden_from > _now() AND _may_forget(m, a, readable));
            PERFORM _set_forgotten(scope, target, true);
            forgotten := forgotten || target;
        END LOOP;
        shown := ARRAY(SELECT id FROM memories WHERE entry = ANY (visible) AND replaced_at IS NULL AND hidden_from <= _now());
        PERFORM _guard_topic(report.id, description,
            ARRAY(SELECT entry FROM memories WHERE entry = ANY (pointed) AND entry <> ALL (asking) AND role IS DISTINCT FROM 'assistant' AND id = ANY (forgotten)),
            ARRAY(SELECT entry FROM memories WHERE entry = ANY (spoken) AND hidden_from > _now()), is_confined)
        WHERE parts <> '{}' AND forgotten <> '{}';
        report.others_remain := EXISTS (SELECT FROM memories WHERE entry = ANY (chosen) AND hidden_from > _now());
    END IF;

    report.memories := ARRAY(
        SELECT _to_result(m, _parse_filter('{}')) FROM memories m
        WHERE id = ANY (shown) AND tenant = a.tenant AND replaced_at IS NULL AND entry IN (SELECT unnest(visible)) ORDER BY valid_from, arrived_at);
    IF report.is_unclear THEN
        report.id := NULL;
    ELSE
        INSERT INTO forgettings VALUES (a.tenant, report.id, _now(), forgotten, _pseudonym(a.tenant, 'user', a.user_id),
            _pseudonym(a.tenant, 'chat', a.chat_id), _pseudonym(a.tenant, 'agent', a.only_agent), _pseudonym(a.tenant, 'project', a.only_project));
    END IF;
    RETURN report;
END $$;

-- A dry run does all the work and rolls it back, so that it reports what a real one would do.
CREATE OR REPLACE FUNCTION _forget_about(scope jsonb, request jsonb) RETURNS _forgetting LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    report _forgetting;
BEGIN
    PERFORM _lock_tenant(scope->>'tenant', alone => false);
    BEGIN
        report := _carry_out_forgetting(scope, '{"confined": false, "own_only": false}' || request);
        IF request->'dry_run' = 'true' THEN
            RAISE SQLSTATE 'RTDRY';
        END IF;
    EXCEPTION WHEN SQLSTATE 'RTDRY' THEN
        report.id := NULL;
    END;
    RETURN report;
END $$;

-- Restores a memory, or undoes a forgetting by description. Only the caller who did that can undo it.
CREATE OR REPLACE FUNCTION _restore(scope jsonb, target uuid) RETURNS void LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _actor_of(scope);
    f forgettings;
    removal bigint;
BEGIN
    PERFORM _lock_tenant(a.tenant, alone => false);
    DELETE FROM forgettings one WHERE tenant = a.tenant AND id = target AND NOT _is_forgetting_due(one)
      AND CASE WHEN a.user_id IS NOT NULL THEN user_pseudonym = ANY (_pseudonyms_of(a.tenant, 'user', a.user_id))
          ELSE user_pseudonym IS NULL AND chat_pseudonym IS NOT DISTINCT FROM (_pseudonyms_of(a.tenant, 'chat', a.chat_id))[1] END
      AND (a.only_agent IS NULL OR agent_pseudonym = ANY (_pseudonyms_of(a.tenant, 'agent', a.only_agent)))
      AND (a.only_project IS NULL OR project_pseudonym = ANY (_pseudonyms_of(a.tenant, 'project', a.only_project)))
    RETURNING * INTO f;
    IF NOT FOUND THEN
        PERFORM _set_forgotten(scope, target, false);
        RETURN;
    END IF;
    PERFORM _enter_to_change(scope || '{"for_owner": true}');
    PERFORM _set_forgotten(scope, id, false) FROM unnest(ARRAY(
        SELECT id FROM memories m WHERE id = ANY (f.memory_ids) AND tenant = a.tenant AND replaced_at IS NULL AND erased_at IS NULL
          AND forgotten_at = f.at AND (_purge_time(m) <= _now()) IS NOT TRUE ORDER BY entry)) id;
    IF EXISTS (SELECT FROM removed_values WHERE forgetting = f.id) THEN
        -- Putting one back renumbers the later removals from its version.
        LOOP
            SELECT max(number) INTO removal FROM removed_values r WHERE forgetting = f.id AND NOT _is_removal_due(r);
            EXIT WHEN removal IS NULL;
            PERFORM _put_back(removal);
        END LOOP;
        PERFORM _log_rewrite(scope, 'values.restore', f.id);
    END IF;
END $$;

CREATE OR REPLACE FUNCTION _is_removal_due(r removed_values) RETURNS boolean LANGUAGE sql STABLE
RETURN r.at <= _now() - interval '720 hours' AND NOT EXISTS (SELECT FROM memories m WHERE m.entry = r.entry AND _legal_hold_on(m) IS NOT NULL);

CREATE OR REPLACE FUNCTION _is_forgetting_due(f forgettings) RETURNS boolean LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
BEGIN
    RETURN f.at <= _now() - interval '720 hours' AND NOT EXISTS (SELECT FROM removed_values r WHERE forgetting = f.id AND NOT _is_removal_due(r))
        AND NOT EXISTS (SELECT FROM memories m WHERE id = ANY (f.memory_ids) AND tenant = f.tenant AND forgotten_at = f.at AND _purge_time(m) IS NULL);
END $$;

CREATE OR REPLACE FUNCTION _purge_forgettings(tenant_id text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM removed_values r WHERE tenant = tenant_id AND at <= _now() - interval '720 hours' AND _is_removal_due(r);
    DELETE FROM forgettings f WHERE tenant = tenant_id AND at <= _now() - interval '720 hours' AND _is_forgetting_due(f);
END $$;

CREATE OR REPLACE FUNCTION forget_about(
    text text,
    user_id text DEFAULT NULL, agent_id text DEFAULT NULL, project_id text DEFAULT NULL, chat_id text DEFAULT NULL,
    area text DEFAULT NULL, branch text DEFAULT NULL, workflow text DEFAULT NULL, request_id text DEFAULT NULL,
    dry_run boolean DEFAULT false, embedding vector DEFAULT NULL, service boolean DEFAULT false)
RETURNS SETOF forget_about_report LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    began timestamptz := clock_timestamp();
    named jsonb := _scope(user_id, agent_id, project_id, chat_id, area, branch, workflow, request_id);
    scope jsonb := _caller('read', named, service) || _caller('write', named, service);
    description ALIAS FOR $1;
    report _forgetting;
BEGIN
    PERFORM _require(coalesce(description ~ '\S', false), 'InvalidInput', 'The text must not be empty.'),
        _require(length(description) <= 2000, 'LimitExceeded', 'The text is past the limit of 2,000 characters. Describe one thing at a time.');
    report := _forget_about(scope, jsonb_strip_nulls(jsonb_build_object('text', description, 'dry_run', dry_run,
        'vectors', CASE WHEN embedding IS NOT NULL THEN jsonb_build_array(_unit(embedding::real[])) END)));
    PERFORM _log_call(scope, CASE WHEN dry_run THEN 'forget_about.preview' ELSE 'forget_about' END, began, report.memories, '{}');
    RETURN QUERY SELECT report.id, ARRAY(SELECT m.id FROM unnest(report.memories) m), report.rewritten, report.values_removed,
        report.others_remain, report.is_unclear, ARRAY(SELECT m.text FROM unnest(report.memories) m);
END $$;

CREATE OR REPLACE FUNCTION restore(
    id uuid,
    user_id text DEFAULT NULL, agent_id text DEFAULT NULL, project_id text DEFAULT NULL, chat_id text DEFAULT NULL,
    area text DEFAULT NULL, branch text DEFAULT NULL, workflow text DEFAULT NULL, request_id text DEFAULT NULL, service boolean DEFAULT false)
RETURNS uuid LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    began timestamptz := clock_timestamp();
    scope jsonb := _caller('write', _scope(user_id, agent_id, project_id, chat_id, area, branch, workflow, request_id), service);
    restored _memory_result;
BEGIN
    PERFORM _require(id IS NOT NULL, 'InvalidInput', 'id is required.');
    PERFORM _restore(scope, id);
    restored.id := id;
    PERFORM _log_call(scope, 'restore', began, ARRAY[restored], '{}');
    RETURN id;
END $$;
