-- The library's limits and checks, for input that comes straight from SQL.

CREATE OR REPLACE FUNCTION _scope(user_id text, agent_id text, project_id text, chat_id text, area text, branch text, workflow text, request_id text)
RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object('user', user_id, 'agent', agent_id, 'project', project_id, 'chat', chat_id, 'area', area,
                          'branch', branch, 'workflow', workflow, 'request_id', request_id);

CREATE OR REPLACE FUNCTION _require(holds boolean, error text, message text, VARIADIC arguments text[] DEFAULT '{}') RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT holds THEN
        PERFORM _fail(error, message, VARIADIC arguments);
    END IF;
END $$;

CREATE OR REPLACE FUNCTION _check_choice(name text, given text[], choices text[]) RETURNS void LANGUAGE sql STABLE
RETURN _require(array_remove(given, NULL) <@ choices, 'InvalidInput', '%s must be one of: %s.', name, array_to_string(choices, ', '));

CREATE OR REPLACE FUNCTION _check_time(name text, moment timestamptz) RETURNS void LANGUAGE sql STABLE
RETURN _require(moment BETWEEN '0001-01-02Z' AND '9999-12-30Z', 'InvalidInput', '%s must be a time in the years 1 to 9999.', name);

CREATE OR REPLACE FUNCTION _check_metadata(name text, value jsonb) RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM _require(jsonb_typeof(value) = 'object', 'InvalidInput', '%s must be a JSON object.', name),
            _require(octet_length(value::text) <= 65536, 'LimitExceeded', '%s is past the limit of 64 KB. Make it smaller.', name);
    PERFORM _require(NOT value @? 'strict $.**{16} ? (@.type() == "object" || @.type() == "array")', 'LimitExceeded',
                '%s is nested past the limit of 16 levels. Flatten it.', name),
            -- Python would read it as infinity, or not at all.
            _require(NOT value @? 'strict $.** ? (@.type() == "number" && @.abs() > 1e308)', 'InvalidInput',
                '%s holds a number that is too large. Give it as a string.', name);
END $$;

CREATE OR REPLACE FUNCTION _check_audience_form(audience jsonb) RETURNS void LANGUAGE sql STABLE STRICT
RETURN _require(CASE WHEN jsonb_typeof(audience) = 'object' THEN NOT EXISTS (
        SELECT FROM jsonb_each(audience) WHERE NOT CASE WHEN key = 'staff' THEN jsonb_typeof(value) = 'boolean'
            WHEN key IN ('users', 'groups') AND jsonb_typeof(value) = 'array'
            THEN jsonb_array_length(value) <= 1000 AND NOT value @? 'strict $[*] ? (@.type() != "string")' ELSE false END) ELSE false END,
    'InvalidInput', 'audience must be like {"users": ["raj"], "groups": ["hr"], "staff": true}, with at most 1,000 names in a list. Each key is optional.');

CREATE OR REPLACE FUNCTION _check_limit(most integer) RETURNS void LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT _require(coalesce(most >= 1, false), 'InvalidInput', 'max_results must be 1 or more.');
    SELECT _require(most <= 200, 'LimitExceeded', 'max_results is past the limit of 200. Ask for fewer.');
END;

-- Returns the draft without its nulls.
CREATE OR REPLACE FUNCTION _checked_draft(fields jsonb) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    draft jsonb := (SELECT jsonb_object_agg(key, value) FROM jsonb_each(fields) WHERE value <> 'null');
    d _draft := jsonb_populate_record(NULL::_draft, draft);
BEGIN
    PERFORM _require(coalesce(d.text ~ '\S', false) OR d.tool_calls IS NOT NULL OR d.tool_call_id IS NOT NULL, 'InvalidInput', 'The text must not be empty.'),
        _require(length(d.text) <= 1000000, 'LimitExceeded', 'The text is past the limit of 1,000,000 characters. Store it in several parts.'),
        _require(d.confidence BETWEEN 0 AND 1, 'InvalidInput', 'confidence must be from 0 to 1.'),
        _require(jsonb_typeof(d.tool_calls) = 'array' AND NOT d.tool_calls @? 'strict $[*] ? (@.type() != "object")', 'InvalidInput',
            'tool_calls must be a JSON list of objects.'),
        _check_metadata('tool_calls', CASE WHEN d.tool_calls IS NOT NULL THEN jsonb_build_object('', d.tool_calls) END),
        _check_metadata('metadata', d.metadata),
        _check_choice('visibility', ARRAY[d.visibility], '{private,chat,shared,team,public}'),
        _check_audience_form(d.audience),
        _check_choice('role', ARRAY[d.role], '{user,assistant,system,developer,tool}'),
        _check_choice('status', ARRAY[d.status], '{proposed,accepted,rejected,deprecated}'),
        _require(coalesce(array_ndims(d.options), 1) = 1 AND coalesce(cardinality(d.options), 0) <= 100, 'InvalidInput',
            'options must be a flat list of at most 100 texts.'),
        _check_time('valid_from', d.valid_from), _check_time('valid_until', d.valid_until), _check_time('expires_at', d.expires_at),
        _require(coalesce(array_ndims(d.tags), 1) = 1 AND NOT EXISTS (SELECT FROM unnest(d.tags) tag WHERE tag IS NULL), 'InvalidInput',
            'tags must be a flat list with no nulls.');
    PERFORM _require(label <> '', 'InvalidInput', '%s must not be empty. Give a value, or null.', name),
            _require(length(label) <= 256, 'LimitExceeded', '%s is past the limit of 256 characters. Use a shorter one.', name)
    FROM (VALUES ('type', d.type), ('source', d.source), ('key', d.key), ('session', d.session), ('ref', d.ref),
                 ('speaker', d.speaker), ('tool_call_id', d.tool_call_id), ('name', d.document)
          UNION ALL SELECT 'A tag', unnest(d.tags)) labels (name, label);
    PERFORM _require(coalesce(content ~ '\S', false), 'InvalidInput', '%s must not be empty.', name),
            _require(length(content) <= 1000000, 'LimitExceeded', '%s is past the limit of 1,000,000 characters. Shorten it.', name)
    FROM (SELECT 'rationale', d.rationale WHERE d.rationale IS NOT NULL UNION ALL SELECT 'An option', unnest(d.options)) texts (name, content);
    RETURN draft;
END $$;

CREATE OR REPLACE FUNCTION _unit(numbers real[]) RETURNS real[] LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    length float8 := (SELECT sqrt(sum(number::float8 ^ 2)) FROM unnest(numbers) number);
BEGIN
    PERFORM _require(length > 0, 'InvalidInput', 'The embedding is all zeros. Give one from the store''s model, or null.');
    RETURN ARRAY(SELECT CASE WHEN abs(number) > length * 1e-12 THEN number / length ELSE 0 END FROM unnest(numbers) number);
END $$;

-- Stores the caller's own vector for a new version. Without one, the next Reticent process makes it.
CREATE OR REPLACE FUNCTION _take_embedding(tenant_id text, entry_id bigint, numbers real[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    active models;
BEGIN
    UPDATE unembedded SET due_at = _now() WHERE entry = entry_id;
    IF numbers IS NOT NULL THEN
        PERFORM _keep_model(tenant_id, 'vectors');
        UPDATE models m SET dimensions = cardinality(numbers) WHERE tenant = tenant_id AND m.active AND dimensions IS NULL;
        active := _active_model(tenant_id, NULL, cardinality(numbers));
        WITH done AS (DELETE FROM unembedded WHERE entry = entry_id AND model = active.id RETURNING entry)
        INSERT INTO vectors (entry, space, model, part, embedding)
        SELECT entry, space, active.id, 0, _halfvec(_unit(numbers)) FROM done JOIN entries USING (entry);
    END IF;
END $$;
