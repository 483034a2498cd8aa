-- How text becomes search terms. It is in SQL so that every writer and every query cut text alike.
SET LOCAL search_path = reticent, pg_temp;

-- The database's own locale may be C, which lowers only ASCII.
DO $$
BEGIN
    EXECUTE format('CREATE COLLATION _folding FROM %s', coalesce((
        SELECT oid::regcollation::text FROM pg_collation
        WHERE collname IN ('pg_c_utf8', 'und-x-icu', 'C.utf8') AND collencoding IN (-1, pg_char_to_encoding('UTF8'))
        ORDER BY collname = 'pg_c_utf8' DESC, collname = 'und-x-icu' DESC LIMIT 1), '"C"'));
END $$;

-- Without accents, and with look-alike forms made one. Case stays, to split camelCase by.
CREATE FUNCTION _unaccented(content text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN octet_length(content) = length(content) THEN content ELSE
    regexp_replace(regexp_replace(regexp_replace(
        translate(
            normalize(regexp_replace(normalize(content, NFKD) COLLATE "C",
                '[\u00ad\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u200c\u200d\ufe00-\ufe0f]', '', 'g'), NFC),
            'øØłŁđĐıς', 'oOlLdDiσ'),
        '[ßẞ]', 'ss', 'g'), '[æÆ]', 'ae', 'g'), '[œŒ]', 'oe', 'g') END;

-- The words of a text: identifiers whole and by part, and pairs of characters where there are no spaces.
CREATE FUNCTION _words(content text) RETURNS SETOF text LANGUAGE plpgsql IMMUTABLE ROWS 20 AS $$
DECLARE
    -- Code points, not classes, so that the result is the same under every locale.
    han CONSTANT text := '\u3400-\u9fff\U00020000-\U0003ffff';
    unspaced CONSTANT text := han || '\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af';
    letters CONSTANT text := '[0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u060b\u0620-\u0669\u066e-\u06d3\u06d5-\u0963'
        '\u0966-\u0dff\u0f00-\u0fff\u10a0-\u177f\u1800-\u1fff\u2c00-\u2dff\ua000-\uabff\U00010000-\U0001efff]+';
    plain text COLLATE "C" := _unaccented(content);
BEGIN
    RETURN QUERY
    SELECT lower(word COLLATE _folding) COLLATE "default"
    FROM regexp_matches(plain, letters || '(?:[-_.@/:+]+' || letters || ')*', 'g') token,
    unnest(CASE WHEN token[1] ~ '[-_.@/:+]|[a-z][A-Z]'
        THEN token || regexp_split_to_array(token[1], '[-_.@/:+]+|(?<=[a-z])(?=[A-Z])') ELSE token END) word;

    IF octet_length(plain) > length(plain) THEN
        RETURN QUERY
        SELECT gram COLLATE "default"
        FROM regexp_matches(plain, '[' || unspaced || ']+|[\u2600-\u27bf\U0001f300-\U0001faff]', 'g') run,
        LATERAL (
            SELECT letter, lead(letter) OVER () AS following FROM string_to_table(run[1], NULL) letter
        ) pair,
        LATERAL (VALUES (letter || following),
                        (CASE WHEN letter ~ ('[' || han || ']') OR letter = run[1] THEN letter END)) grams (gram)
        WHERE gram IS NOT NULL;
    END IF;
END $$;

-- Stemmed and counted. Stop words are left out, unless the text has nothing else.
CREATE FUNCTION _stems(content text) RETURNS TABLE (stem text, frequency integer)
LANGUAGE plpgsql IMMUTABLE ROWS 20 AS $$
BEGIN
    RETURN QUERY
    SELECT stemmed, count(*)::integer FROM (
        SELECT CASE WHEN word COLLATE "C" ~ '^[a-z]+$' THEN (ts_lexize('english_stem', word))[1] ELSE word END
        FROM _words(content) word OFFSET 0
    ) words (stemmed) WHERE stemmed IS NOT NULL GROUP BY stemmed;
    IF NOT FOUND THEN
        RETURN QUERY SELECT word, count(*)::integer FROM _words(content) word GROUP BY word;
    END IF;
END $$;

-- Terms are kept as hashes: they are short, and of one length however long the word.
CREATE FUNCTION _terms(content text) RETURNS TABLE (term integer, frequency smallint) LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT hashtext(stem), least(sum(frequency), 32767)::smallint FROM _stems(content) GROUP BY 1;
END;

CALL _grant_to_scope('EXECUTE ON FUNCTION _unaccented, _words, _stems, _terms');
CALL _seal();
