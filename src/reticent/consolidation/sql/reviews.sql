-- What consolidation did or noticed, for people to judge. A review holds only ids, and is visible only to a scope that may read all its notes.

CREATE POLICY reading ON reviews FOR SELECT USING (
    tenant = (SELECT (_current_actor()).tenant) AND (SELECT (_current_actor()).branch IS NULL)
    AND (kind <> 'pattern' OR (SELECT (_current_actor()).role <> 'client' AND (_current_actor()).chat_id IS NULL))
    AND NOT EXISTS (SELECT FROM unnest(memory_ids) memory_id WHERE NOT _is_readable(memory_id)));
CREATE POLICY judging ON reviews FOR UPDATE USING (tenant = (SELECT (_current_actor()).tenant));

-- Whether the text of any of a review's notes has changed since the review was opened, or a pattern's note has left the team.
CREATE OR REPLACE FUNCTION _is_outdated(r reviews) RETURNS boolean LANGUAGE sql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp
RETURN EXISTS (
    SELECT FROM memories latest
    WHERE id = ANY (r.memory_ids) AND tenant = r.tenant AND replaced_at IS NULL AND (
        r.kind = 'pattern' AND visibility NOT IN ('team', 'public') OR recorded_at > r.created_at AND text <> (
            SELECT text FROM memories flagged WHERE (flagged.id, flagged.tenant) = (latest.id, latest.tenant) AND flagged.recorded_at <= r.created_at
            ORDER BY version DESC LIMIT 1)));

-- Opens a review of these notes, unless they had one with the same texts. For a merge, it also ends the second note in favour of the first.
CREATE OR REPLACE FUNCTION _open_review(tenant_id text, review_kind text, versions bigint[]) RETURNS boolean
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    notes memories[];
    ids uuid[];
BEGIN
    PERFORM _lock_tenant(tenant_id, alone => false);
    PERFORM set_config('reticent.actor', '', true);
    notes := ARRAY(
        SELECT m FROM memories m WHERE entry = ANY (versions) AND replaced_at IS NULL AND hidden_from > _now() AND _is_in_force(m, NULL)
        ORDER BY array_position(versions, entry) FOR UPDATE);
    ids := ARRAY(SELECT id FROM unnest(notes));
    IF cardinality(notes) < cardinality(versions) OR EXISTS (
        SELECT FROM reviews r WHERE tenant = tenant_id AND (kind = 'pattern') = (review_kind = 'pattern') AND memory_ids && ids
          AND (kind = 'pattern' AND status <> 'open' OR (kind = 'pattern' OR memory_ids @> ids) AND NOT _is_outdated(r))) THEN
        RETURN false;
    END IF;
    DELETE FROM reviews WHERE tenant = tenant_id AND status = 'open' AND (kind = 'pattern') = (review_kind = 'pattern')
      AND memory_ids && ids AND (kind = 'pattern' OR memory_ids @> ids);
    INSERT INTO reviews (tenant, kind, memory_ids) VALUES (tenant_id, review_kind, ids);
    IF review_kind = 'merge' THEN
        PERFORM _merge_note(notes[2], notes[1]);
    END IF;
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION _merge_note(duplicate memories, kept memories) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _end_in_favour(duplicate, kept);
    -- Forgetting the kept note then also forgets the duplicate's history.
    UPDATE memories SET derived_from = derived_from || kept.id WHERE entry = duplicate.entry;
    PERFORM _resettle(duplicate.tenant, ARRAY[duplicate.id]);
END $$;

-- Reinstates a note that a merge or an approved review had ended.
CREATE OR REPLACE FUNCTION _reinstate(note memories, kept_id uuid, was_merged boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _set_endings(m, ARRAY(SELECT e FROM unnest(endings) e WHERE e.successor IS DISTINCT FROM kept_id))
    FROM memories m WHERE id = note.id AND tenant = note.tenant;
    UPDATE memories SET is_cold = false, derived_from = CASE WHEN was_merged THEN array_remove(derived_from, kept_id) ELSE derived_from END
    WHERE id = note.id AND tenant = note.tenant;
    -- A note that was written in the meantime may supersede it now.
    PERFORM _insert_in_timeline(entry, NULL, _now()) FROM memories WHERE id = note.id AND tenant = note.tenant;
    PERFORM _resettle(note.tenant, ARRAY[note.id]);
    PERFORM _reindex(note.tenant, ARRAY[note.id], _now());
    PERFORM _record_event('restored', note, NULL, _now());
END $$;

-- Undoes a merge, or what approving a review did.
CREATE OR REPLACE FUNCTION _undo_review(scope jsonb, r reviews, f _filter) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF r.kind = 'merge' THEN
        PERFORM _reinstate(_authorize_change(r.memory_ids[2], f), r.memory_ids[1], true);
    ELSIF r.kind = 'pattern' THEN
        PERFORM _set_forgotten(scope - 'project', m.id, true) FROM memories m
        WHERE id IN (SELECT l.source FROM links l WHERE target = r.memory_ids[1] AND name = 'cites')
          AND source = 'pattern' AND replaced_at IS NULL;
    ELSE
        PERFORM _reinstate(_authorize_change(id, f), successor, false) FROM (
            SELECT DISTINCT id, successor FROM memories, unnest(endings)
            WHERE id = ANY (r.memory_ids) AND successor = ANY (r.memory_ids) AND successor <> id AND known_at >= r.created_at) ended;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION _end_in_favour(loser memories, winner memories) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    IF NOT _is_in_force(winner, NULL) OR _is_wider(loser, winner) THEN
        PERFORM _fail('Conflict', 'Since this review was made, the note to keep has ended or its audience has shrunk, so it cannot replace the other. Keep the other, or reject the review.');
    END IF;
    winner.valid_from := _now();
    PERFORM _end(m, winner, NULL, _now()) FROM memories m WHERE id = loser.id AND tenant = loser.tenant;
END $$;

-- One row for each memory of each review, oldest first.
CREATE OR REPLACE FUNCTION _reviews(scope jsonb, review_status text, after_time timestamptz, after_id uuid, max_reviews integer)
RETURNS TABLE (review reviews, memory _memory_result) LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _enter(scope || '{"projects": "*"}');
    RETURN QUERY
    SELECT page.r, _to_result(_version_of(member.id, NULL), NULL) FROM (
        SELECT r FROM reviews r WHERE status = review_status AND (created_at, id) > (after_time, after_id)
        ORDER BY created_at, id LIMIT max_reviews
    ) page, unnest((page.r).memory_ids) WITH ORDINALITY member (id, position)
    ORDER BY (page.r).created_at, (page.r).id, member.position;
END $$;
CALL _set_scope_owner('_reviews');

-- Approving a pattern writes it as a team note in no project, and returns that. Approving a pair keeps one of them.
-- The opposite decision undoes an earlier one.
CREATE OR REPLACE FUNCTION _decide_review(scope jsonb, review_id uuid, approving boolean, kept_id uuid, new_text text)
RETURNS SETOF _memory_result LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter := _enter_to_change(scope);
    r reviews;
    other memories;
    pattern _memory_result;
BEGIN
    SELECT * INTO r FROM reviews WHERE id = review_id FOR UPDATE;
    IF NOT FOUND THEN
        PERFORM _fail('NotFound', 'There is no review %L in this scope. List the reviews to find its id.', review_id::text);
    ELSIF r.status = (CASE WHEN approving THEN 'approved' ELSE 'rejected' END) THEN
        PERFORM _fail('Conflict', 'This review has been %s already. To undo that, %s it.', r.status, CASE WHEN approving THEN 'reject' ELSE 'approve' END);
    ELSIF (kept_id IS NOT NULL) <> (approving AND r.kind IN ('lookalike', 'contradiction')) OR kept_id <> ALL (r.memory_ids) THEN
        PERFORM _fail('InvalidInput', '`keep` names the note that stays, of a pair of look-alikes or a contradiction. Reject such a review to keep both.');
    ELSIF new_text IS NOT NULL AND r.kind <> 'pattern' THEN
        PERFORM _fail('InvalidInput', 'Only a pattern takes a text. To reword a note, revise it.');
    END IF;
    IF r.kind = 'pattern' AND (_current_actor()).user_id IS NULL THEN
        PERFORM _fail('Forbidden', 'A person must judge a pattern. Name a member of staff in the scope.');
    ELSIF r.kind <> 'pattern' THEN
        other := _authorize_change((array_remove(r.memory_ids, coalesce(kept_id, r.memory_ids[1])))[1], f);
    END IF;
    IF approving AND _is_outdated(r) THEN
        PERFORM _fail('Conflict', 'One of these notes was rewritten after this review was made, or has fewer readers now, so nothing was changed. Reject the review. If the notes still belong together, they are flagged again.');
    END IF;
    UPDATE reviews SET status = CASE WHEN approving THEN 'approved' ELSE 'rejected' END WHERE id = review_id;

    IF NOT approving THEN
        PERFORM _undo_review(scope, r, f) WHERE r.status = 'approved' OR r.kind = 'merge';
    ELSIF r.kind = 'merge' THEN
        PERFORM _merge_note(other, _version_of(r.memory_ids[1], f)) WHERE r.status = 'rejected';
    ELSIF r.kind <> 'pattern' THEN
        PERFORM _end_in_favour(other, _version_of(kept_id, f));
    ELSE
        other := _version_of(r.memory_ids[1], f);
        pattern := _write(scope - 'project', jsonb_build_array(jsonb_build_object(
            'kind', 'note', 'visibility', 'team', 'source', 'pattern', 'type', other.type, 'text', coalesce(new_text, other.text),
            'tags', other.tags, 'redacted', true)));
        -- The links point into projects, so only those who may read a project's note see its link.
        PERFORM _set_link(scope - 'project', pattern.id, 'cites', source_id, NULL, NULL, true) FROM unnest(r.memory_ids) source_id;
        RETURN NEXT pattern;
    END IF;
END $$;
CALL _set_scope_owner('_decide_review');

CALL _grant_to_scope('SELECT, UPDATE (status) ON reviews');
CALL _grant_to_scope('EXECUTE ON FUNCTION _is_outdated, _merge_note, _reinstate, _undo_review, _end_in_favour');
