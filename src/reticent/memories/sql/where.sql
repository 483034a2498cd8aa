-- Compiles a `where` filter to a SQL/JSON path predicate about `@`, the metadata. Lax mode makes a test of a list a
-- test of its elements. Each test is inside an `exists`, so it is never unknown, and can be negated. Keys and values
-- enter the predicate only as JSON literals.

-- `is_indexed` says that every match has one of some known values, which the index of metadata can look up.
CREATE TYPE _predicate AS (test text, is_indexed boolean);

-- Joins by && or ||. It nests groups of 100, because evaluating one long chain would overflow the stack.
CREATE OR REPLACE FUNCTION _joined(operator text, parts _predicate[]) RETURNS _predicate LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN (
        SELECT (coalesce('(' || string_agg(test, operator) || ')', CASE operator WHEN '&&' THEN '(1 == 1)' ELSE '(1 == 0)' END),
                coalesce(CASE operator WHEN '&&' THEN bool_or(any_indexed) ELSE bool_and(all_indexed) END, false))::_predicate
        FROM (SELECT '(' || string_agg(test, operator) || ')' AS test, bool_or(is_indexed) AS any_indexed, bool_and(is_indexed) AS all_indexed
              FROM unnest(parts) WITH ORDINALITY GROUP BY ordinality / 100) groups);
END $$;

CREATE OR REPLACE FUNCTION _negated(part _predicate) RETURNS _predicate LANGUAGE sql IMMUTABLE
RETURN ('!(' || part.test || ')', false)::_predicate;

-- A test that `path` holds exactly this value. `==` alone compares no lists or objects.
CREATE OR REPLACE FUNCTION _same_json(path text, value jsonb) RETURNS _predicate LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    tests text[] := ARRAY[format('%s.type() == "%s"', path, jsonb_typeof(value))];
BEGIN
    IF jsonb_typeof(value) = 'array' THEN
        tests := tests || format('%s.size() == %s', path, jsonb_array_length(value)) || ARRAY(
            SELECT (_same_json(format('%s[%s]', path, place - 1), item)).test FROM jsonb_array_elements(value) WITH ORDINALITY items (item, place));
    ELSIF jsonb_typeof(value) = 'object' THEN
        tests := tests || ARRAY(SELECT (_same_json(path || '.' || to_jsonb(name), item)).test FROM jsonb_each(value) items (name, item))
            || format('!exists(%s.keyvalue() ? (%s))', path,
                (_joined('&&', ARRAY(SELECT ('@.key != ' || to_jsonb(name)::text, false)::_predicate FROM jsonb_object_keys(value) name))).test);
    ELSE
        tests := tests || format('%s == %s', path, value);
    END IF;
    RETURN _joined('&&', ARRAY(SELECT (test, false)::_predicate FROM unnest(tests) test));
END $$;

-- One operator's test of the field at any of these paths. `field` is its name, for errors.
CREATE OR REPLACE FUNCTION _field_predicate(field text, paths text[], operator text, value jsonb) RETURNS _predicate LANGUAGE plpgsql STABLE AS $$
DECLARE
    kind text := jsonb_typeof(value);
    comparison text := '{"$eq": "==", "$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}'::jsonb ->> operator;
    expected text := CASE
        WHEN operator IN ('$in', '$nin') AND kind <> 'array' THEN 'a list'
        WHEN operator = '$exists' AND kind <> 'boolean' THEN 'true or false'
        WHEN comparison <> '==' AND kind NOT IN ('number', 'string') THEN 'a number or a string' END;
BEGIN
    IF expected IS NOT NULL THEN
        PERFORM _fail('InvalidInput', 'where: %s on %L takes %s.', operator, field, expected);
    ELSIF operator IN ('$ne', '$nin') THEN
        RETURN _negated(_field_predicate(field, paths, CASE operator WHEN '$ne' THEN '$eq' ELSE '$in' END, value));
    ELSIF operator = '$in' THEN
        RETURN _joined('||', ARRAY(SELECT _field_predicate(field, paths, '$eq', item) FROM jsonb_array_elements(value) item));
    ELSIF operator = '$exists' THEN
        RETURN (format('%s(exists(%s))', CASE WHEN value = 'false' THEN '!' END, array_to_string(paths, ') || exists(')), false)::_predicate;
    ELSIF comparison IS NULL THEN
        PERFORM _refuse_operator(operator);
    END IF;
    RETURN _joined('||', ARRAY(
        SELECT (CASE kind
            WHEN 'array' THEN format('exists(@ ? (%s))', (_same_json(path, value)).test)
            WHEN 'object' THEN format('exists(%s ? (%s))', path, (_same_json('@', value)).test)
            ELSE format('exists(%s ? (@ %s %s))', path, comparison, value) END,
            operator = '$eq' AND kind NOT IN ('array', 'object'))::_predicate
        FROM unnest(paths) path));
END $$;

CREATE OR REPLACE FUNCTION _refuse_operator(operator text) RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM _fail('InvalidInput', 'where has the unknown operator %L. Write {"field": {"$gte": 2}}, with $eq, $ne, $gt, $gte, $lt, $lte, $in, '
        '$nin or $exists, and combine with {"$or": [...]}, $and or $not. {"field": 2} also matches a list that has 2. '
        'If it is your own key or value, write {"field.key": {"$eq": ...}}.', operator);
END $$;

-- Whether this entry is another store's way to write an operator. Taken for a field, it would silently match nothing.
CREATE OR REPLACE FUNCTION _is_foreign_operator(name text, value jsonb, siblings jsonb, is_nested boolean) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN NOT value @? 'strict $.keyvalue() ? (@.key starts with "$")' IS TRUE AND (
        is_nested AND name ~* ('^([<>=!]=?|<>|_?(n?eq|ne|[gl]te?|[gl]e|n?in|not|(not_?)?(in|equals?)|(not_?|i)?contains(_?(any|all))?|i?like|regex'
            '|between|exists|is_?null|any|all|(starts|ends|begins)_?with|(greater|less)_?than(_?(or_?)?equals?)?))$')
        OR name ~ '.__(n?eq|ne|[gl]te?|n?in|i?contains|i?exact|isnull|range|startswith)$|\s([<>]=?|[=!]=)$'
        OR name = 'operator' AND siblings ?| '{field,key,path,conditions,operands}'
        OR name IN ('match', 'range') AND siblings ? 'key' AND jsonb_typeof(value) = 'object')
    OR name ~* '^_?(and|or|not|nor|must|must_not|should|filters|and_?all|or_?all)$'
        AND (jsonb_typeof(value->0) = 'object' OR value = '[]' OR name ~* '^_?(and|or|not)$' AND jsonb_typeof(value) = 'object');

-- `keys` lead to the field that `condition` is about. There are none at the top.
CREATE OR REPLACE FUNCTION _where_predicate(condition jsonb, keys text[] DEFAULT '{}') RETURNS _predicate LANGUAGE plpgsql STABLE AS $$
DECLARE
    field text := array_to_string(keys, '.');
    -- A dot leads to a nested key, or is part of a key.
    paths text[] := ARRAY(
        SELECT DISTINCT '@' || (SELECT string_agg('.' || to_jsonb(key)::text, '') FROM unnest(steps) key)
        FROM (VALUES (keys), (coalesce(nullif(string_to_array(field, '.'), '{}'), keys))) readings (steps));
    parts _predicate[] := '{}';
    name text;
    value jsonb;
BEGIN
    IF keys <> '{}' AND condition = '"*"' THEN
        PERFORM _refuse_operator('*');
    ELSIF keys <> '{}' AND (jsonb_typeof(condition) <> 'object' OR condition = '{}') THEN
        RETURN _field_predicate(field, paths, '$eq', condition);
    END IF;
    FOR name, value IN SELECT * FROM jsonb_each(condition) LOOP
        IF name IN ('$and', '$or') THEN
            IF jsonb_typeof(value) <> 'array' OR value = '[]' OR value @? 'strict $[*] ? (@.type() != "object")' THEN
                PERFORM _fail('InvalidInput', 'where: %s takes a list of one or more conditions, such as [{"floor": 2}, {"wing": "east"}].', name);
            END IF;
            parts := parts || _joined(CASE name WHEN '$and' THEN '&&' ELSE '||' END,
                ARRAY(SELECT _where_predicate(item, keys) FROM jsonb_array_elements(value) item));
        ELSIF name = '$not' THEN
            IF jsonb_typeof(value) <> 'object' THEN
                PERFORM _fail('InvalidInput', 'where: $not takes one condition, such as {"floor": 2}.');
            END IF;
            parts := parts || _negated(_where_predicate(value, keys));
        ELSIF starts_with(name, '$') AND keys <> '{}' THEN
            parts := parts || _field_predicate(field, paths, name, value);
        ELSIF starts_with(name, '$') OR _is_foreign_operator(name, value, condition, keys <> '{}')
              OR keys <> '{}' AND condition @? '$.keyvalue() ? (@.key starts with "$")' THEN
            PERFORM _refuse_operator(name);
        ELSE
            parts := parts || _where_predicate(value, keys || name);
        END IF;
    END LOOP;
    RETURN _joined('&&', parts);
END $$;

-- The versions in these readable spaces whose metadata passes an indexed test. It runs as the owner, because GIN
-- indexes go unused under row-level security. The caller then reads the versions under the policies.
CREATE OR REPLACE FUNCTION _versions_with_metadata(space_ids bigint[], test text) RETURNS bigint[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp SET enable_seqscan = off SET enable_bitmapscan = on AS $$
BEGIN
    RETURN ARRAY(
        SELECT entry FROM memories WHERE metadata <> '{}' AND jsonb_set('{}', ARRAY[space::text], metadata) @? ANY (ARRAY(
            SELECT format('$."%s" ? (%s)', id, test)::jsonpath FROM unnest(space_ids) id WHERE id = ANY (_readable()))));
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _joined, _negated, _same_json, _field_predicate, _refuse_operator, _is_foreign_operator, '
    '_where_predicate, _versions_with_metadata');
