-- The chat bots' shared state. Its rows are deleted along with their chat or their user.

-- A purge leaves a tombstone for a chat's id. Deliveries name the chat by its addresses, so each needs a tombstone too.
CREATE OR REPLACE FUNCTION _mark_address() RETURNS trigger LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _add_tombstone(OLD.tenant, 'chat', OLD.address, _now());
    RETURN NULL;
END $$;
CREATE TRIGGER mark_address AFTER DELETE ON bot_rooms FOR EACH ROW WHEN (OLD.address <> OLD.chat_id) EXECUTE FUNCTION _mark_address();

-- The erasure history of the user or the chat that has these names on a platform: see ErasureHistory in erasures.py.
-- A purged subject leaves only a tombstone, for 30 days. After that its purge could be anyone's, so it applies to all.
CREATE OR REPLACE FUNCTION _erasures_of(tenant_id text, kind text, names text[],
                             OUT is_known boolean, OUT hidden_at timestamptz, OUT tombstoned_at timestamptz, OUT anonymous_purge_at timestamptz)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    ids text[] := CASE kind
        WHEN 'user' THEN ARRAY(SELECT id FROM users WHERE tenant = tenant_id AND id = ANY (ARRAY(SELECT _user_named(tenant_id, unnest(names)))))
        ELSE ARRAY(SELECT id FROM chats WHERE tenant = tenant_id AND id = ANY (names || ARRAY(
            SELECT chat_id FROM bot_rooms WHERE tenant = tenant_id AND address = ANY (names)))) END;
BEGIN
    is_known := ids <> '{}';
    SELECT max(executed_at) FILTER (WHERE status IN ('executed', 'purging') AND subject = ANY (ids || names)),
           max(purged_at) FILTER (WHERE purged_at <= _now() - interval '720 hours')
    INTO hidden_at, anonymous_purge_at FROM erasures e WHERE tenant = tenant_id AND subject_kind = kind AND _takes_all(e);
    SELECT max(until) - interval '720 hours' INTO tombstoned_at FROM tombstones, unnest(names) name
    WHERE tenant = tenant_id AND mark = _tombstone(kind, name) AND hashtext(kind || ':' || name) <> ALL (spared);
END $$;

-- The ids of the unfinished events from this user, or in this chat.
CREATE OR REPLACE FUNCTION _inbox_entries_of(tenant_id text, person text, chat text) RETURNS SETOF text LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT id FROM bot_inbox i WHERE tenant = tenant_id AND (
        sender = person OR sender IN (SELECT alias FROM aliases WHERE tenant = tenant_id AND user_id = person)
        OR address = chat OR address IN (SELECT r.address FROM bot_rooms r WHERE r.tenant = tenant_id AND chat_id = chat));
END;

-- Takes an erased user's marks out of each census, so that they inherit no history. `_marks` in census.py makes them.
CREATE OR REPLACE FUNCTION _remove_from_censuses(tenant_id text, names text[]) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    erased jsonb := jsonb_build_object('marks', ARRAY(
        SELECT get_byte(digest, 0) * 256 + get_byte(digest, 1) FROM unnest(names) name, sha256(convert_to(name, 'UTF8')) digest));
BEGIN
    UPDATE bot_rooms SET census = census || jsonb_build_object('is_due', true, 'cohorts', ARRAY(
        SELECT CASE WHEN cohort->'marks' = 'null' THEN cohort
            ELSE jsonb_set(cohort, '{marks}', jsonb_path_query_array(cohort, '$.marks[*] ? (!(@ == $marks[*]))', erased)) END
        FROM jsonb_array_elements(census->'cohorts') WITH ORDINALITY c (cohort, place) ORDER BY place))
    WHERE tenant = tenant_id AND jsonb_path_exists(census, '$.cohorts[*].marks[*] ? (@ == $marks[*])', erased);
END $$;

-- A message can be delivered after a join that followed it. This moves it to the instant before that newcomer's first
-- period, which has the readers of the period before. Returns whether there is such a newcomer.
CREATE OR REPLACE FUNCTION _hide_late_message(tenant_id text, chat text, memory uuid, sent bigint[]) RETURNS boolean
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    earlier timestamptz := (
        SELECT min((SELECT max(lower(stay)) FROM unnest(p.presence) stay)) - interval '1 microsecond'
        FROM bot_sightings s JOIN (
            SELECT user_id, presence FROM participants WHERE tenant = tenant_id AND chat_id = chat
            UNION ALL SELECT user_id, presence FROM former_participants WHERE tenant = tenant_id AND chat_id = chat) p USING (user_id)
        WHERE s.tenant = tenant_id AND s.chat_id = chat
          -- WhatsApp gives no order within a second.
          AND s.joined >= sent AND s.user_id IS DISTINCT FROM (SELECT user_id FROM memories WHERE id = memory AND tenant = tenant_id LIMIT 1));
BEGIN
    UPDATE memories SET period = earlier WHERE id = memory AND tenant = tenant_id AND period > earlier;
    IF FOUND THEN
        PERFORM _resettle(tenant_id, ARRAY[memory]);
    END IF;
    RETURN earlier IS NOT NULL;
END $$;

-- A presence, after the sorted `periods` have been moved to consecutive microseconds from `start`.
CREATE OR REPLACE FUNCTION _moved_presence(presence tstzmultirange, periods timestamptz[], start timestamptz) RETURNS tstzmultirange
LANGUAGE sql STABLE
RETURN (
    SELECT coalesce(range_agg(tstzrange(
        start + (SELECT count(*) FROM unnest(periods) period WHERE period < lower(stay)) * interval '1 microsecond',
        CASE WHEN NOT upper_inf(stay) THEN
            start + (SELECT count(*) FROM unnest(periods) period WHERE period < upper(stay)) * interval '1 microsecond' END)), '{}')
    FROM unnest(presence) stay);

-- Makes the periods of `leaving` follow those of `staying`, so that a presence in one grants nothing earlier in the other.
CREATE OR REPLACE FUNCTION _append_periods(tenant_id text, leaving text, staying text, ids uuid[]) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    periods timestamptz[] := ARRAY(SELECT DISTINCT period FROM memories WHERE id = ANY (ids) AND tenant = tenant_id AND period IS NOT NULL ORDER BY 1);
    start timestamptz := _start_period(tenant_id, staying);
BEGIN
    UPDATE memories SET period = start + (array_position(periods, period) - 1) * interval '1 microsecond'
    WHERE id = ANY (ids) AND tenant = tenant_id AND period IS NOT NULL;
    UPDATE participants SET presence = _moved_presence(presence, periods, start) WHERE tenant = tenant_id AND chat_id = leaving;
    UPDATE former_participants SET presence = _moved_presence(presence, periods, start) WHERE tenant = tenant_id AND chat_id = leaving;
    UPDATE chats SET period = start + cardinality(periods) * interval '1 microsecond' WHERE tenant = tenant_id AND id = staying;
    -- Only the census of `staying` knows whether someone was there before.
    UPDATE bot_sightings SET is_placed = false WHERE tenant = tenant_id AND chat_id = leaving AND joined IS NULL;
END $$;

-- Moves all of one chat into another: for a supergroup whose messages arrived before the notice of its migration, and
-- to archive the private chat of a phone number's previous holder.
CREATE OR REPLACE FUNCTION _merge_chats(tenant_id text, leaving text, staying text) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    ids uuid[] := ARRAY(SELECT DISTINCT id FROM _versions_of(tenant_id, 'chat', leaving));
BEGIN
    PERFORM _fail('Conflict', 'The erasure %s of one of these chats is still open, and would take the other along.', id::text)
    FROM erasures WHERE tenant = tenant_id AND subject_kind = 'chat' AND subject IN (leaving, staying)
      AND status NOT IN ('rejected', 'restored', 'purged');
    IF EXISTS (SELECT FROM spaces WHERE tenant = tenant_id AND holder = 'chat:' || staying)
       OR EXISTS (SELECT FROM participants WHERE tenant = tenant_id AND chat_id = staying) THEN
        PERFORM _append_periods(tenant_id, leaving, staying, ids);
        UPDATE chats SET stranger_presence = '{(,)}' WHERE tenant = tenant_id AND id = staying AND NOT strangers;
        UPDATE bot_rooms SET census = '{"is_due": true}' || coalesce(
            (SELECT census - 'is_due' FROM bot_rooms WHERE tenant = tenant_id AND chat_id = staying LIMIT 1), '{}')
        WHERE tenant = tenant_id AND chat_id IN (leaving, staying);
    ELSE
        -- It has no past of its own, so it takes over that of `leaving`.
        UPDATE chats c SET period = l.period, history = l.history,
            stranger_presence = CASE WHEN l.strangers THEN l.stranger_presence ELSE '{(,)}' END FROM chats l
        WHERE (c.tenant, c.id, l.tenant, l.id) = (tenant_id, staying, tenant_id, leaving);
        UPDATE bot_rooms r SET census = l.census FROM bot_rooms l
        WHERE (r.tenant, r.chat_id, l.tenant, l.chat_id) = (tenant_id, staying, tenant_id, leaving);
    END IF;
    UPDATE memories SET chat_id = staying WHERE id = ANY (ids) AND tenant = tenant_id;
    INSERT INTO former_participants AS f SELECT tenant, staying, user_id, presence FROM former_participants
    WHERE tenant = tenant_id AND chat_id = leaving
    ON CONFLICT (tenant, chat_id, user_id) DO UPDATE SET presence = f.presence + excluded.presence;
    INSERT INTO participants AS p SELECT tenant, staying, user_id, presence FROM participants WHERE tenant = tenant_id AND chat_id = leaving
    ON CONFLICT (tenant, chat_id, user_id) DO UPDATE SET presence = p.presence + excluded.presence;
    WITH back AS (
        DELETE FROM former_participants f USING participants p
        WHERE (f.tenant, f.chat_id) = (tenant_id, staying) AND (p.tenant, p.chat_id, p.user_id) = (f.tenant, f.chat_id, f.user_id)
        RETURNING f.user_id, f.presence)
    UPDATE participants p SET presence = p.presence + back.presence FROM back
    WHERE (p.tenant, p.chat_id, p.user_id) = (tenant_id, staying, back.user_id);
    INSERT INTO bot_sightings AS s SELECT tenant, staying, user_id, turn, joined, is_placed FROM bot_sightings
    WHERE tenant = tenant_id AND chat_id = leaving
    ON CONFLICT (tenant, chat_id, user_id) DO UPDATE
    SET turn = greatest(s.turn, excluded.turn), joined = greatest(s.joined, excluded.joined), is_placed = s.is_placed OR excluded.is_placed;
    UPDATE bot_rooms SET chat_id = staying WHERE tenant = tenant_id AND chat_id = leaving;
    UPDATE bot_messages SET chat_id = staying WHERE tenant = tenant_id AND chat_id = leaving;
    UPDATE holds SET subject = staying WHERE (tenant, subject_kind, subject) = (tenant_id, 'chat', leaving);
    UPDATE erasures SET subject = staying WHERE (tenant, subject_kind, subject) = (tenant_id, 'chat', leaving);
    DELETE FROM exports WHERE (tenant, subject_kind, subject) = (tenant_id, 'chat', leaving);
    UPDATE pseudonyms SET id = staying, is_current = false WHERE (tenant, kind, id) = (tenant_id, 'chat', leaving);
    UPDATE chats c SET strangers = true, project_id = coalesce(l.project_id, c.project_id), timezone = coalesce(l.timezone, c.timezone) FROM chats l
    WHERE (c.tenant, c.id, l.tenant, l.id) = (tenant_id, staying, tenant_id, leaving);
    PERFORM _refresh_after_move(tenant_id, ids);
    PERFORM _settle_hold(h) FROM holds h WHERE (tenant, subject_kind, subject) = (tenant_id, 'chat', staying);
    DELETE FROM spaces WHERE tenant = tenant_id AND chat_id = leaving;
    DELETE FROM chats WHERE tenant = tenant_id AND id = leaving;
END $$;
