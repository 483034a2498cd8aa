-- After a backup is restored, replays the actions in a compliance log that is newer than the backup.

-- A subject gets its pseudonym when it is created. So every backup that holds the subject holds the pseudonym too, and an erasure
-- that names only the pseudonym can be replayed.
CREATE OR REPLACE FUNCTION _create_pseudonym() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _pseudonym(NEW.tenant, TG_ARGV[0], NEW.id);
    RETURN NULL;
END $$;

DO $$
DECLARE
    kind text;
BEGIN
    FOREACH kind IN ARRAY '{user,agent,project,chat,group}'::text[] LOOP
        EXECUTE format('CREATE TRIGGER pseudonym AFTER INSERT ON %I FOR EACH ROW EXECUTE FUNCTION _create_pseudonym(%L)', kind || 's', kind);
    END LOOP;
END $$;

-- Purges an executed erasure. One under a legal hold stays hidden, and the erase job purges it after the release.
CREATE OR REPLACE FUNCTION _replay_purge(caller jsonb, erasure_id uuid) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    UPDATE erasures SET purge_at = least(purge_at, _now()) WHERE tenant = caller->>'tenant' AND id = erasure_id;
    PERFORM _begin_purge(caller, erasure_id);
    PERFORM _finish_purge(caller, erasure_id);
    RETURN 'erasures purged again';
EXCEPTION WHEN SQLSTATE 'RT004' THEN
    UPDATE erasures SET purge_at = least(purge_at, _now()) WHERE tenant = caller->>'tenant' AND id = erasure_id;
    RETURN 'erasures hidden again, whose purge waits for a legal hold';
END $$;

-- Replays a logged execution for one subject. `who` is null if the backup does not have that subject.
CREATE OR REPLACE FUNCTION _replay_execution(caller jsonb, l compliance_log, erasure_id uuid, who pseudonyms) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    e erasures;
BEGIN
    -- With executed_at set, a partial erasure selects no memories by its filters, and erases only those that the log names.
    INSERT INTO erasures AS x (tenant, id, status, subject_kind, subject, pseudonym, framework, types, requested_at, requested_by, due_at,
                               decided_at, decided_by, executed_at)
    SELECT l.tenant, erasure_id, 'approved', kind, who.id, coalesce(who.pseudonym, l.subject), l.framework,
           CASE WHEN who.id IS NULL OR NOT (l.details->>'whole')::boolean THEN '{}'::text[] END, l.at, l.credential, l.at, l.at, l.credential, l.at
    FROM unnest('{user,agent,project,chat}'::text[]) kind WHERE left(kind, 1) = left(l.subject, 1)
    ON CONFLICT (tenant, id) DO UPDATE SET status = 'approved', executed_at = l.at, decided_at = coalesce(x.decided_at, l.at)
    RETURNING * INTO STRICT e;
    INSERT INTO erased SELECT e.id, entry, id, space, thread, _belongs_to(m, e.subject_kind, e.subject), true
    FROM memories m WHERE id IN (SELECT unnest(l.memory_ids)) AND tenant = l.tenant AND erasure_id = l.reference;
    PERFORM _execute_erasure(caller, e.id, false);
    UPDATE erasures SET executed_at = l.at, purge_at = l.at + interval '720 hours' WHERE tenant = e.tenant AND id = e.id;
    WHILE _unindex_erased(e.tenant, e.id) LOOP END LOOP;
END $$;

-- Brings an erasure to the state that its `later` log rows describe. Returns what was done, if anything.
CREATE OR REPLACE FUNCTION _replay_erasure(caller jsonb, erasure_id uuid, later compliance_log[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    tenant_id text := caller->>'tenant';
    actions text[] := ARRAY(SELECT action FROM unnest(later));
    found_status text := (SELECT status FROM erasures WHERE tenant = tenant_id AND id = erasure_id);
    execution compliance_log := later[array_position(actions, 'erasure.execute')];
    subjects pseudonyms[];
    ids uuid[] := ARRAY[erasure_id];
    outcome text := 'erasures hidden again';
BEGIN
    IF actions && '{erasure.restore,erasure.reject}' THEN
        IF found_status = 'executed' THEN
            UPDATE erasures SET purge_at = 'infinity' WHERE tenant = tenant_id AND id = erasure_id;
            PERFORM _restore_erasure(caller, erasure_id);
        END IF;
        UPDATE erasures SET status = CASE WHEN 'erasure.reject' = ANY (actions) THEN 'rejected' ELSE 'restored' END
        WHERE tenant = tenant_id AND id = erasure_id AND status IN ('requested', 'approved');
        RETURN 'erasures left undone, since they were restored or rejected';
    ELSIF found_status = 'purged' THEN
        RETURN NULL;  -- Another erasure of its subject has fulfilled it.
    ELSIF execution.number IS NOT NULL AND coalesce(found_status, 'requested') IN ('requested', 'approved') THEN
        -- Users who were merged after the backup are still separate in it, and each needs an erasure.
        subjects := ARRAY(
            SELECT (array_agg(p ORDER BY pseudonym <> execution.subject))[1] FROM pseudonyms p
            WHERE tenant = tenant_id AND pseudonym IN (SELECT execution.subject UNION SELECT json_array_elements_text(execution.details->'also'))
            GROUP BY id ORDER BY bool_or(pseudonym = execution.subject) DESC, id);
        IF (execution.details->>'whole')::boolean THEN
            ids := ids || ARRAY(SELECT gen_random_uuid() FROM generate_series(2, cardinality(subjects)));
        END IF;
        PERFORM _replay_execution(caller, execution, ids[place], subjects[place]) FROM generate_subscripts(ids, 1) place;
    ELSIF found_status IS NULL OR found_status IN ('requested', 'approved') THEN
        RETURN CASE WHEN 'erasure.purge' <> ALL (actions) THEN 'NOT REPEATED: open requests for erasure, made or approved since' END;
    END IF;
    IF 'erasure.purge' = ANY (actions) THEN
        SELECT min(_replay_purge(caller, id)) INTO outcome FROM unnest(ids) id;
    END IF;
    RETURN outcome || CASE WHEN subjects = '{}' THEN ', of a subject that is not in the backup' ELSE '' END;
END $$;

-- Replays the log's rows after this number, and returns an outcome for each action, whether or not it could be replayed.
CREATE OR REPLACE FUNCTION _replay_log(caller jsonb, after_number bigint) RETURNS SETOF text LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    tenant_id text := caller->>'tenant';
    last_number bigint := (SELECT number FROM compliance_heads WHERE tenant = tenant_id);
    one record;
    h holds;
BEGIN
    -- Replay releases first and new holds last, so that no hold blocks a purge that did take place.
    PERFORM _release_hold(caller, id) FROM holds WHERE tenant = tenant_id AND id IN (
        SELECT reference FROM compliance_log WHERE tenant = tenant_id AND number > after_number AND action = 'hold.release');
    FOR one IN
        SELECT reference, array_agg(l ORDER BY number) AS later FROM compliance_log l
        WHERE tenant = tenant_id AND number > after_number AND number <= last_number AND starts_with(action, 'erasure.') GROUP BY reference
        -- Replay restores first. Otherwise a later purge of the same subject would leave nothing to restore.
        ORDER BY bool_or(action IN ('erasure.restore', 'erasure.reject')) DESC, max(number)
    LOOP
        RETURN NEXT _replay_erasure(caller, one.reference, one.later);
    END LOOP;
    FOR one IN
        SELECT DISTINCT ON (reference) reference, action, at, p.kind, p.id FROM compliance_log l
        LEFT JOIN pseudonyms p ON (p.tenant, p.pseudonym) = (l.tenant, l.subject)
        WHERE l.tenant = tenant_id AND number > after_number AND number <= last_number AND starts_with(action, 'hold.')
        ORDER BY reference, number DESC
    LOOP
        IF one.action = 'hold.release' THEN
            RETURN NEXT 'legal holds released again';
        ELSIF one.id IS NULL THEN
            RETURN NEXT 'NOT REPEATED: legal holds on a subject that is not in the backup';
        ELSE
            INSERT INTO holds VALUES (tenant_id, one.reference, one.kind, one.id, 'Placed again by a restore', one.at) RETURNING * INTO h;
            PERFORM _apply_hold(h, caller, 'hold.place');
            RETURN NEXT 'legal holds placed again';
        END IF;
    END LOOP;
    RETURN QUERY
    UPDATE keys k SET revoked_at = l.at FROM compliance_log l
    WHERE (k.tenant, l.tenant, l.action, l.reference) = (tenant_id, tenant_id, 'key.revoke', k.id) AND number > after_number AND revoked_at IS NULL
    RETURNING 'keys revoked again'::text;
    RETURN QUERY
    SELECT 'NOT REPEATED: ' || action FROM compliance_log
    WHERE tenant = tenant_id AND number > after_number AND action <> 'key.revoke' AND action !~ '^(erasure|hold|debug|export|backup)\M'
      -- The log's row itself revokes the tokens of a user who is in the backup.
      AND NOT (action = 'user.revoke_tokens' AND subject IN (SELECT pseudonym FROM pseudonyms WHERE tenant = tenant_id));
END $$;
