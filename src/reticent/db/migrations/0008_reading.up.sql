-- Filters, and reading by id, by session and by page. All of it runs as the restricted role.
SET LOCAL search_path = reticent, pg_temp;

CREATE TYPE _condition AS (key text, operator text, value jsonb);

CREATE TYPE _filter AS (
    types text[], kinds text[], layers text[], sources text[], session text, tags text[],
    since timestamptz, until timestamptz,
    confidence_above double precision, known_since timestamptz,  -- these two come from a policy
    conditions _condition[], thread bigint
);

-- Call it after _enter. Null stands for no filter at all.
CREATE FUNCTION _parsed_filter(filters jsonb) RETURNS _filter LANGUAGE plpgsql STABLE AS $$
DECLARE
    f _filter;
    c _condition;
    a _actor;
BEGIN
    IF filters = '{}' THEN
        RETURN NULL;
    END IF;
    f := jsonb_populate_record(NULL::_filter, filters);
    f.conditions := ARRAY(
        SELECT (field.key, test.key, test.value)::_condition
        FROM jsonb_each(filters->'where') field, jsonb_each(CASE
            WHEN jsonb_typeof(field.value) = 'object' AND field.value @? '$.keyvalue() ? (@.key starts with "$")'
            THEN field.value ELSE jsonb_build_object('$eq', field.value) END) test);
    FOREACH c IN ARRAY f.conditions LOOP
        IF starts_with(c.key, '$') OR c.operator NOT IN ('$eq', '$ne', '$gt', '$gte', '$lt', '$lte', '$in') THEN
            PERFORM _fail('InvalidInput', 'where has the unknown operator %L. Write {"field": {"$gte": 2}}, with $eq, $ne, $gt, $gte, $lt, $lte or $in.',
                CASE WHEN starts_with(c.key, '$') THEN c.key ELSE c.operator END);
        ELSIF c.operator = '$in' AND jsonb_typeof(c.value) <> 'array' THEN
            PERFORM _fail('InvalidInput', 'where: $in on %L takes a list.', c.key);
        ELSIF c.operator IN ('$gt', '$gte', '$lt', '$lte') AND jsonb_typeof(c.value) NOT IN ('number', 'string') THEN
            PERFORM _fail('InvalidInput', 'where: %s on %L takes a number or a string.', c.operator, c.key);
        END IF;
    END LOOP;
    IF f.session IS NOT NULL THEN
        a := _acting();
        f.thread := _thread(a.tenant, a.chat_id, a.user_id, f.session);
    END IF;
    RETURN f;
END $$;

-- Numbers compare with numbers and strings with strings, by code point. A missing field passes only $ne.
CREATE FUNCTION _meets(metadata jsonb, conditions _condition[]) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    c _condition;
    actual jsonb;
BEGIN
    FOREACH c IN ARRAY conditions LOOP
        actual := metadata->c.key;
        IF (CASE c.operator
            WHEN '$eq' THEN actual = c.value
            WHEN '$ne' THEN actual IS DISTINCT FROM c.value
            WHEN '$in' THEN CASE WHEN jsonb_typeof(actual) IN ('array', 'object')
                THEN actual IN (SELECT jsonb_array_elements(c.value)) ELSE c.value @> actual END
            ELSE jsonb_path_match(jsonb_build_array(actual, c.value), CASE c.operator
                WHEN '$gt' THEN 'strict $[0] > $[1]'::jsonpath WHEN '$gte' THEN 'strict $[0] >= $[1]'
                WHEN '$lt' THEN 'strict $[0] < $[1]' ELSE 'strict $[0] <= $[1]' END, silent => true)
        END) IS NOT TRUE THEN
            RETURN false;
        END IF;
    END LOOP;
    RETURN true;
END $$;

-- Whether a version is true now and passes the filter.
CREATE FUNCTION _matches(m memories, f _filter) RETURNS boolean LANGUAGE sql STABLE
RETURN m.replaced_at IS NULL AND m.valid_from <= _now() AND (m.valid_until IS NULL OR m.valid_until > _now())
    AND (f.types IS NULL OR m.type = ANY (f.types))
    AND (f.kinds IS NULL OR m.kind = ANY (f.kinds))
    AND (f.layers IS NULL OR m.layer = ANY (f.layers))
    AND (f.sources IS NULL OR m.source = ANY (f.sources))
    AND (f.session IS NULL OR m.thread = f.thread AND m.session = f.session)
    AND (f.tags IS NULL OR m.tags @> f.tags)
    AND (f.since IS NULL OR m.valid_from >= f.since)
    AND (f.until IS NULL OR m.valid_from < f.until)
    AND (f.confidence_above IS NULL OR m.confidence > f.confidence_above)
    AND (f.known_since IS NULL OR least(m.valid_from, m.recorded_at) >= f.known_since)
    AND (f.conditions IS NULL OR f.conditions = '{}' OR _meets(m.metadata, f.conditions));

CREATE FUNCTION _get(scope jsonb, memory_id uuid) RETURNS SETOF memories LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM _enter(scope);
    RETURN QUERY SELECT * FROM memories WHERE id = memory_id AND replaced_at IS NULL;
    IF NOT FOUND THEN
        PERFORM _no_such_memory(memory_id::text);
    END IF;
END $$;

CREATE FUNCTION _messages(scope jsonb, session_name text, most integer) RETURNS SETOF memories
LANGUAGE plpgsql STABLE AS $$
DECLARE
    f _filter;
BEGIN
    PERFORM _enter(scope);
    f := _parsed_filter(jsonb_build_object('session', session_name));
    RETURN QUERY SELECT * FROM (
        SELECT * FROM memories
        WHERE thread = f.thread AND session = session_name AND kind = 'message' AND replaced_at IS NULL
        ORDER BY valid_from DESC, arrived_at DESC LIMIT most
    ) latest ORDER BY valid_from, arrived_at;
END $$;

-- One page, oldest first, of what had arrived when the listing began.
CREATE FUNCTION _page(scope jsonb, filters jsonb, after_time timestamptz, after_id uuid, began timestamptz, most integer)
RETURNS SETOF memories LANGUAGE plpgsql STABLE AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parsed_filter(filters);
BEGIN
    RETURN QUERY
    SELECT page.* FROM unnest(readable) space_id, LATERAL (
        SELECT * FROM memories m
        WHERE space = space_id AND (arrived_at, id) > (after_time, after_id) AND arrived_at <= coalesce(began, _now())
          AND _matches(m, f)
        ORDER BY arrived_at, id LIMIT most
    ) page
    ORDER BY arrived_at, id LIMIT most;
END $$;

CALL _run_as_scope('_get', '_messages', '_page');
CALL _grant_to_scope('EXECUTE ON FUNCTION _parsed_filter, _meets, _matches');
CALL _seal();
