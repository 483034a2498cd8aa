-- Finds the literal values that a description names or stands for, and builds the patterns of their spellings.

CREATE OR REPLACE FUNCTION _placeholder() RETURNS text LANGUAGE sql IMMUTABLE RETURN '[forgotten]';

CREATE OR REPLACE FUNCTION _regex_quoted(content text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN regexp_replace(content, '([][\\^$.|?*+(){}])', '\\\1', 'g');

-- What a value looks like, for each sort. Where two match the same text, the one with the lower rank applies.
CREATE OR REPLACE FUNCTION _value_forms() RETURNS TABLE (rank integer, sort text, pattern text) LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    VALUES (1, 'email', '[\w.+-]+@[\w-]+(?:\.[\w-]+)+'),
        (2, 'date', _english('month') || '\.? \d{1,2}' || _english('ordinal') || '(?:,? \d{4})?|\d{1,2}' || _english('ordinal') || '(?: of)? '
            || _english('month') || '(?:,? \d{4})?|\d{4}-\d\d-\d\d'),
        (3, 'time', '\d{1,2}(?::\d\d)? ?[ap]m|\d{1,2}:\d\d'),
        (4, 'amount', '[$\u20ac\u00a3] ?\d+(?:[,.]\d+)*k?|\d+(?:[,.]\d+)*(?:k| ?' || _english('currency') || ')'),
        (5, 'address', '\d{1,5}[a-z]? (?:(?!(?:the|at|in|on|for|to|is|and|my) )[a-z]+ ){1,3}' || _english('place')),
        (6, 'number', '\+?(?:\(\d{1,4}\)|\d{1,5})(?:[ .-](?:\(\d{1,4}\)|\d{2,7})){1,6}|\d(?:[ -]\d){3,}|\+?\d+(?:[,./]\d+)*'),
        (7, 'code', 'https?://\S+[\w/]|[a-z]{2}\d\d \w{4}(?: \d{4}){1,6}(?: \d{1,3})?|(?:\w+[-!#@$%&*])*\w*\d\w*(?:[-!#@$%&*]\w+)*');
END;

CREATE OR REPLACE FUNCTION _sort_of(value text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN coalesce((SELECT sort FROM _value_forms() WHERE value ~* ('^(?:' || pattern || ')$') ORDER BY rank LIMIT 1), 'phrase');

-- A value without its case and separators.
CREATE OR REPLACE FUNCTION _bare(value text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN regexp_replace(lower(_unaccented(value) COLLATE _folding) COLLATE "C", '[\s[:punct:]\u2010-\u201f\u20ac\u00a3]', '', 'g') COLLATE "default";

-- The codes, numbers, dates and addresses in a text, each with the text before it.
CREATE OR REPLACE FUNCTION _values_in(content text) RETURNS TABLE (value text, sort text, before text) LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    rest text := content;
BEGIN
    before := '';
    FOR value IN SELECT (regexp_matches(content, '(?<!\w)(?:' || (SELECT string_agg(pattern, '|') FROM _value_forms()) || ')(?!\w)', 'gi'))[1] LOOP
        sort := _sort_of(value);
        before := before || left(rest, strpos(rest, value) - 1);
        RETURN NEXT;
        before := before || value;
        rest := substr(content, length(before) + 1);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION _quotation() RETURNS text LANGUAGE sql IMMUTABLE
RETURN '"([^"]+)"|\u201c([^\u201d]+)\u201d|\u2018([^\u2019]+)\u2019|(?<!\w)''((?:[^'']|''\w)+)''(?!\w)';

-- Separates the clauses that say what to forget from those that say what stays, such as "The current code is 9022."
CREATE OR REPLACE FUNCTION _split_description(description text, OUT target text, OUT staying text) LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    unquoted text := description;
    clause text;
    start integer := 1;
BEGIN
    FOR clause IN SELECT (regexp_matches(description, '(' || _quotation() || ')', 'g'))[1] LOOP
        unquoted := replace(unquoted, clause, repeat('x', length(clause)));
    END LOOP;
    FOREACH clause IN ARRAY regexp_split_to_array(unquoted, _english('clause_end'), 'i') LOOP
        IF clause ~* _english('keeping') AND clause !~* _english('removing') THEN
            staying := concat_ws(' ', staying, substr(description, start, length(clause)));
        ELSE
            target := concat_ws(' ', target, substr(description, start, length(clause)));
        END IF;
        start := start + length(clause) + 1;
    END LOOP;
    IF target IS NULL THEN
        target := description;
        staying := NULL;
    END IF;
    staying := coalesce(staying, '');
END $$;

-- The values that a description spells out. A small number or a year counts only after a noun such as "code", or alone.
CREATE OR REPLACE FUNCTION _named_values(description text) RETURNS text[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    quoted CONSTANT text := _quotation();
    name CONSTANT text := '[A-Z][^\s.,;]+(?: (?:(?:de|da|do|das|dos|del|van|von|of) )?[A-Z][^\s.,;]+)*';
    rest text := regexp_replace(regexp_replace(description, quoted, ' ', 'g'), _english('framing'), '', 'i');
    named text[] := ARRAY(SELECT concat(VARIADIC groups) FROM regexp_matches(description, quoted, 'g') groups);
BEGIN
    named := named || ARRAY(
        SELECT value FROM _values_in(rest) WHERE _bare(value) = _bare(rest) OR description !~* _english('whole_topic') AND (
            before ~* ('\m(?:' || _english('value_noun') || '|' || _english('numbered') || ')\W*(?:is |was |of )?$') OR CASE sort
                WHEN 'number' THEN length(_bare(value)) >= 4 AND value !~ '^(?:19|20)\d\d$'
                WHEN 'code' THEN length(value) >= 5 AND value !~* '^(?:[a-z]+-\d{1,2}|\d+-?[a-z]+)$'
                WHEN 'amount' THEN value !~* '^\d+k$'
                WHEN 'date' THEN before !~* _english('occasion')
                ELSE sort <> 'time' END));
    IF named = '{}' THEN
        named := array_remove(ARRAY[coalesce(
            substring(rest FROM '\m' || _english('name_noun') || ':? (' || name || ')'),
            (regexp_match(rest, '(?:' || _english('secret_noun') || '|\mword)(?::| is| was)? (\S+)$', 'i'))[1],
            CASE WHEN rest = description AND rest ~* (' ' || _english('place') || '$') THEN substring(rest FROM '^(?!My |Our )' || name || '$') END)], NULL);
    END IF;
    RETURN ARRAY(SELECT value FROM unnest(named) value WHERE _bare(value) <> '');
END $$;

-- The stems by which a description says what its values mean.
CREATE OR REPLACE FUNCTION _label_stems(description text, named text[]) RETURNS text[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    value text;
BEGIN
    FOREACH value IN ARRAY named LOOP
        description := replace(description, value, ' ');
    END LOOP;
    description := regexp_replace(regexp_replace(description, _english('framing'), '', 'i'),
        concat_ws('|', _english('filler'), _english('generic_noun'), _english('old'), _english('current'), _english('pointing')), ' ', 'gi');
    RETURN ARRAY(SELECT stem FROM _stems(description) WHERE _stem(stem) IS NOT NULL AND stem COLLATE "C" !~ '[[:punct:]0-9]');
END $$;

-- Matches the words that have one of these stems, or are examples of one.
CREATE OR REPLACE FUNCTION _stem_pattern(VARIADIC stems text[]) RETURNS text LANGUAGE sql IMMUTABLE
RETURN (SELECT '\m(?:' || string_agg(concat_ws('|', regexp_replace(_regex_quoted(stem), 'i$', '[iy]')
    || CASE WHEN length(stem) > 3 THEN '\w{0,5}' ELSE 's?' END, _english_examples(stem)), '|') || ')\M' FROM unnest(stems) stem);

-- The stems of the other words in the sentences that match a pattern.
CREATE OR REPLACE FUNCTION _stems_beside(content text, pattern text) RETURNS SETOF text LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT DISTINCT stem FROM regexp_split_to_table(content, '(?<=[.!?])\s+|\n') sentence,
        _stems(replace(regexp_replace(sentence COLLATE "C", pattern, ' ', 'gi') COLLATE "default", _placeholder(), ' '))
    WHERE sentence COLLATE "C" ~* pattern AND _stem(stem) IS NOT NULL;
END;

-- The values that these versions state for a label, with whether each is called old there.
CREATE OR REPLACE FUNCTION _stated_values(versions bigint[], description text, labels text[])
RETURNS TABLE (value text, is_old boolean, is_new boolean, at timestamptz, entry bigint) LANGUAGE plpgsql STABLE AS $$
DECLARE
    sorts text[] := CASE WHEN description ~* 'e-?mail' THEN '{email}' WHEN description ~* '\maddress' THEN '{address}'
        WHEN description ~* '\mdate' THEN '{date}' WHEN description ~* '\m(?:amount|figure)' THEN '{amount,number}'
        WHEN labels = '{}' THEN '{number,code,amount}' ELSE '{number,code}' END;
    patterns text[] := ARRAY(SELECT _stem_pattern(stem) FROM unnest(labels) stem);
    label text := coalesce(_stem_pattern(VARIADIC labels), '');
    said record;
BEGIN
    FOR said IN
        SELECT m.entry, m.valid_from, sentence FROM memories m, regexp_split_to_table(m.text, '(?<=[.!?])\s+|\n') sentence
        WHERE m.entry = ANY (versions) AND sentence ~* ALL (patterns)
          AND (description !~* _english('personal') OR description ~* _english('others') OR label = '' OR sentence !~* (_english('others') || label))
    LOOP
        at := said.valid_from;
        entry := said.entry;
        is_new := said.sentence ~* _english('current');
        IF description ~* _english('quoted_noun') THEN
            RETURN QUERY SELECT concat(VARIADIC groups), said.sentence ~* _english('old'), is_new, at, entry
            FROM regexp_match(substring(said.sentence FROM '(?i)' || label || '.*'), _quotation()) groups WHERE groups IS NOT NULL;
            CONTINUE;
        END IF;
        RETURN QUERY
        SELECT v.value, v.before ~* _english('was'), is_new, at, entry FROM (
            SELECT *, row_number() OVER (ORDER BY before !~* label, length(before)) AS place, count(*) OVER () AS total FROM _values_in(said.sentence)
            WHERE sort = ANY (sorts) AND (length(_bare(_values_in.value)) >= 3 OR label = '' OR before ~* (label || '(?: number)?\W*(?:is |was )?$'))) v
        WHERE label = '' OR v.before ~* _english('changed') AND v.before ~* label
           OR place = 1 AND (v.before ~* (label || '(?:(?! and | but ).){0,40}$') OR total = 1 AND v.before !~* label AND length(v.before) < 20);
        IF NOT FOUND AND description ~* _english('secret_noun') THEN
            value := rtrim((regexp_match(said.sentence, _english('secret_noun') || '[^.:]{0,30}(?: is(?: now)?| was|:) "?([^\s"]+)', 'i'))[1], '.,');
            is_old := said.sentence ~* _english('old');
            IF value !~* _english('not_a_secret') AND value <> _placeholder() THEN
                RETURN NEXT;
            END IF;
        END IF;
        IF strpos(said.sentence, _placeholder()) > 0 AND label <> '' THEN
            RETURN QUERY SELECT _placeholder(), true, false, at, entry;
        END IF;
    END LOOP;
END $$;

-- The values that a description such as "my old gate code" stands for. It is null if the description should be read as a
-- topic, and empty if it is unclear which value is meant. `pointed` are the versions that "that" means.
CREATE OR REPLACE FUNCTION _resolved_values(description text, versions bigint[], pointed bigint[]) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    noun text := substring(lower(description) FROM _english('quoted_noun'));
    labels text[] := _label_stems(description, '{}') || array_remove(ARRAY[_stem(noun)], NULL);
    is_pointing boolean := labels = '{}' OR description ~* _english('pointing') AND cardinality(labels) = 1;
    wants_old boolean := description ~* _english('old');
    stated text[];
    latest text;
    is_latest_new boolean;
BEGIN
    IF description ~* _english('whole_topic') OR noun IS NULL AND description !~* ('\m' || _english('value_noun') || '(?:\W*$| (?:for|of|to|at|i)\M)') THEN
        RETURN NULL;
    ELSIF is_pointing AND pointed = '{}' THEN
        pointed := ARRAY(
            SELECT entry FROM (
                SELECT entry, text, arrived_at FROM memories WHERE entry = ANY (versions) AND replaced_at IS NULL AND (kind = 'note' OR role = 'user')
                  AND user_id IS NOT DISTINCT FROM (_current_actor()).user_id AND chat_id IS NOT DISTINCT FROM (_current_actor()).chat_id
                ORDER BY valid_from DESC, arrived_at DESC LIMIT 3) recent
            WHERE text ~ '[0-9@]' OR strpos(text, _placeholder()) > 0 OR text ~* _english('secret_noun') ORDER BY arrived_at DESC LIMIT 1);
    END IF;
    IF is_pointing THEN
        stated := ARRAY(SELECT min(value) FROM _stated_values(pointed, description, labels) GROUP BY _bare(value));
        IF stated = '{}' THEN
            stated := ARRAY(SELECT min(value) FROM _stated_values(pointed, description, '{}') GROUP BY _bare(value));
        END IF;
        IF cardinality(stated) > 1 THEN
            stated := ARRAY(SELECT value FROM unnest(stated) value WHERE length(_bare(value)) >= 4);
        END IF;
        RETURN CASE WHEN cardinality(stated) = 1 THEN array_remove(stated, _placeholder()) ELSE '{}' END;
    END IF;
    SELECT array_agg(value), (array_agg(value ORDER BY at DESC, entry DESC) FILTER (WHERE NOT is_old))[1], bool_or(is_new AND NOT is_old)
    INTO stated, latest, is_latest_new
    FROM (SELECT min(value) AS value, bool_or(is_old) AS is_old, bool_or(is_new) AS is_new, min(at) AS at, min(entry) AS entry
          FROM _stated_values(versions, description, labels) GROUP BY _bare(value)) each_value;
    IF stated IS NULL THEN
        RETURN CASE WHEN wants_old THEN '{}'::text[] END;
    ELSIF wants_old AND (cardinality(stated) > 1 OR is_latest_new) THEN
        stated := array_remove(stated, latest);
    ELSIF description ~* _english('current') THEN
        stated := array_remove(ARRAY[latest], NULL);
    ELSIF cardinality(stated) > 1 AND cardinality(labels) = 1 AND labels[1] ~* ('^' || _english('value_noun') || '$') AND NOT is_latest_new THEN
        stated := '{}';  -- "My PIN" may be the card's or the phone's.
    END IF;
    RETURN array_remove(stated, _placeholder());
END $$;

CREATE OR REPLACE FUNCTION _date_spellings(value text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    months text[] := string_to_array(_english('months'), ' ');
    iso text[] := regexp_match(value, '^(\d{4})-(\d\d)-(\d\d)$');
    year text := coalesce(substring(value FROM '\d{4}'), '\d{4}');
    month integer := coalesce(iso[2]::integer, array_position(months, left((regexp_match(lower(value), _english('month')))[1], 3)));
    day text := '0?' || coalesce(iso[3], substring(value FROM '\d{1,2}'))::integer;
    month_name text := coalesce(months[month], '-') || '(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?';
BEGIN
    RETURN format('(?:%1$s\.? (?:the )?%2$s%3$s|%2$s%3$s(?: of)? %1$s)(?:,? %4$s|(?!,? \d{4}))|%4$s[-/]0?%5$s[-/]%2$s|(?:%2$s[-/.]0?%5$s|0?%5$s/%2$s)[-/.]%4$s',
        month_name, day, _english('ordinal'), year, month);
END $$;

-- Digits in any grouping, or as words. A phone number matches with or without its country code.
CREATE OR REPLACE FUNCTION _number_spellings(value text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    names text[] := string_to_array(_english('digits'), ' ');
    digits text := _bare(value);
    gap text := CASE WHEN length(digits) > 6 THEN '[\s().,/\u00a0\u2010-\u2015-]{0,3}' WHEN length(digits) > 3 THEN '(?:[ \u00a0-]|,(?=\d{3}))?' ELSE '' END;
    prefix text := '';
BEGIN
    IF length(digits) >= 9 AND value ~ '^\+' THEN
        prefix := '(?:\+|00)?' || regexp_replace(left(digits, 3), '(.)', '(?:\\(?0?\\)?\1' || replace(gap, '\', '\\') || ')?', 'g') || '0?';
        digits := substr(digits, 4);
    ELSIF length(digits) >= 9 THEN
        prefix := '(?:\+\d{1,3}[ -]?)?\(?' || CASE WHEN digits ~ '^0' THEN '(?:0' || gap || ')?' ELSE '' END;
        digits := regexp_replace(digits, '^0', '');
    ELSIF value ~ '[./]' THEN
        gap := '[ .,/-]?';
    END IF;
    RETURN prefix || (
        SELECT string_agg(CASE WHEN length(digits) > 3 THEN '(?:' || digit || '|' || names[digit::integer + 1] || ')' ELSE digit END, gap)
        FROM string_to_table(digits, NULL) digit);
END $$;

-- Matches a value in its ordinary spellings, but not as a part of a longer word or number. Use it with COLLATE "C".
CREATE OR REPLACE FUNCTION _spellings(value text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    accents CONSTANT jsonb := '{"a": "àáâãäåÀÁÂÃÄÅ", "c": "çčćÇČĆ", "e": "èéêëÈÉÊË", "i": "ìíîïÌÍÎÏ", "n": "ñÑ", "o": "òóôõöøÒÓÔÕÖØ", "u": "ùúûüÙÚÛÜ"}';
    gap CONSTANT text := '[\s[:punct:]\u00a0\u2010-\u201f]{0,3}';
    sort text := _sort_of(value);
    -- In "extension 24", the noun may be abbreviated.
    noun text := (SELECT forms FROM string_to_table(_english('abbreviated'), ' ') forms WHERE value ~* ('^(?:' || forms || ')(?:\. ?| )#?\d+[a-z]?$'));
    whole text;
    pattern text;
BEGIN
    IF sort = 'date' THEN
        pattern := _date_spellings(value);
    ELSIF sort = 'amount' AND value !~* '[.,]\d{1,2}(?!\d)' THEN
        whole := regexp_replace(regexp_replace(value, '(?<=\d)k', '000', 'i'), '\D', '', 'g');
        pattern := regexp_replace(whole, '(?<=\d)(?=(?:\d{3})+$)', '[ ,.]?', 'g') || '(?:\.00)?' || coalesce('|' || substring(whole FROM '^(\d+)000$') || 'k', '');
    ELSIF sort IN ('number', 'amount') THEN
        pattern := _number_spellings(regexp_replace(value, '[^0-9+./]', '', 'g'));
    ELSIF noun IS NOT NULL THEN
        RETURN '(?<![0-9a-z])(?:' || noun || ')\.? ?(?:no\.? ?|#)?' || substring(value FROM '\d+[A-Za-z]?$') || '(?![0-9a-z])(?![.:/-]\d)';
    ELSE
        SELECT string_agg(CASE WHEN is_gap THEN gap ELSE
                -- A code may be grouped in any way, and a word may not.
                CASE WHEN sort IN ('code', 'time') AND place > 1 THEN '[ -]?' ELSE '' END
                || '[' || concat(letter, upper(letter COLLATE _folding), lower(letter COLLATE _folding), left(plain, 1), accents->>plain) || ']' END, '' ORDER BY place)
        INTO pattern
        FROM string_to_table(btrim(regexp_replace(value COLLATE "C", '[\s[:punct:]\u00a0\u2010-\u201f]+', ' ', 'g')) COLLATE "default", NULL) WITH ORDINALITY letters (letter, place),
            LATERAL (SELECT letter = ' ', _bare(letter)) kind (is_gap, plain);
    END IF;
    RETURN CASE WHEN value ~ '^\W*\d' THEN '(?<!\d[.:/-])(?<!\d,(?=\d{3}(?!\d)))' ELSE '' END || '(?<![0-9a-z])(?:' || pattern || ')(?![0-9a-z])'
        || CASE WHEN value ~ '\d$' OR sort = 'amount' THEN '(?![.:/-]\d|,\d{3}(?!\d))' ELSE '' END;
END $$;

-- `near` is where a word of the label must stand for the value to mean that thing: in its 'sentence', in its 'memory', or
-- nowhere if null. `spared` matches the longer texts in which it means something else, or must be kept. A date or a
-- time `is_everyday`: a later message may well mean another occasion.
CREATE TYPE _value AS (pattern text, near text, spared text, is_everyday boolean);

CREATE OR REPLACE FUNCTION _value_to_remove(value text, labels text[], kept text[]) RETURNS _value LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    sort text := _sort_of(value);
    size integer := length(CASE WHEN sort = 'amount' THEN regexp_replace(regexp_replace(value, '(?<=\d)k', '000', 'i'), '\D', '', 'g') ELSE _bare(value) END);
    is_common boolean := NOT EXISTS (SELECT FROM _stems(value) WHERE _stem(stem) IS NOT NULL AND NOT _common_stems() ? stem);
    words integer := cardinality(regexp_split_to_array(btrim(value), '\s+'));
    -- The end of a long value is often quoted by itself.
    ending text := CASE WHEN sort = 'number' AND size >= 9 THEN '(?<=' || _english('last_digits') || '|' || _english('deleted') || ' [a-z ]{0,30})(?<!\w)' || right(_bare(value), 4)
        WHEN sort = 'code' AND size >= 12 THEN '(?<![\w-])' || substring(value FROM '[-_]((?=[0-9A-Za-z]*\d)(?=\d*[A-Za-z])[0-9A-Za-z]{4,})$') END;
    -- The nouns and units that the label itself has do not point to another meaning.
    unless_own text := '(?!pin' || coalesce('|' || _stem_pattern(VARIADIC ARRAY(
        SELECT stem FROM unnest(labels) stem WHERE strpos(_english('numbered') || _english('unit'), stem) > 0)), '') || ')';
    v _value;
BEGIN
    v.pattern := '(?:' || concat_ws('|', _spellings(value), ending || '(?![\w-])') || ')';
    v.is_everyday := sort IN ('date', 'time') OR sort = 'phrase' AND is_common AND words = 2 AND value !~ ' [A-Z]';
    v.near := CASE
        WHEN v.is_everyday THEN CASE WHEN labels <> '{}' THEN 'memory' END
        -- A short name, such as Mia, has no other sense.
        WHEN value COLLATE "C" ~ '^[A-Z][a-z]{2}$' AND NOT is_common AND value !~* _english('month') THEN NULL
        WHEN size < 4 AND octet_length(_bare(value)) = length(_bare(value)) OR value ~ '^(?:19|20)\d\d$' OR sort = 'phrase' AND is_common AND words = 1 THEN 'sentence' END;
    v.spared := (SELECT string_agg(_spellings(other), '|') FROM unnest(kept) other WHERE other COLLATE "C" ~* v.pattern AND _bare(other) <> _bare(value));
    IF sort IN ('number', 'amount') AND size <= 5 AND labels <> '{}' THEN
        v.spared := concat_ws('|', v.spared,
            '\m' || unless_own || _english('numbered') || ' (?:number |no\.? |#)?' || v.pattern,
            v.pattern || ' ' || unless_own || '(?:' || _english('unit') || CASE WHEN size < 4 AND sort = 'number' THEN '|' || _english('plural') ELSE '' END || ')\M',
            CASE WHEN sort = 'number' AND array_to_string(labels, ' ') ~* ('\m' || _english('value_noun') || '\M') THEN
                '[$\u20ac\u00a3] ?' || v.pattern || '|' || v.pattern || ' ' || _english('currency') END);
    END IF;
    RETURN v;
END $$;
