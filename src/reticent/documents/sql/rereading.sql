-- Keeps a forgotten chunk out when its file is read into other words than release 0.1.0 made of it.
--
-- Such a chunk also leaves replay marks for its location: its row, or else its page, or else its heading.

-- Release 0.1.0 had no migration 47. In a database that it never wrote to, this period holds no chunk.
CREATE OR REPLACE FUNCTION _is_from_first_readers(m memories) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN m.kind = 'chunk' AND m.metadata ? 'headings' AND m.document !~* '\.(txt|text|jsonl?)$'
       AND m.recorded_at > (SELECT applied_at FROM migrations WHERE version = 1)
       AND m.recorded_at < coalesce((SELECT applied_at FROM migrations WHERE version = 47), 'infinity');
END $$;

CREATE OR REPLACE FUNCTION _chunk_location(metadata jsonb) RETURNS jsonb LANGUAGE sql STABLE
RETURN CASE WHEN metadata ? 'row' THEN jsonb_build_array('row', metadata->'sheet', metadata->'row')
            WHEN metadata ? 'page' THEN jsonb_build_array('page', metadata->'page')
            ELSE jsonb_build_array('heading', metadata->'headings'->-1) END;

-- The chunk with its location in the place of its text, to make marks from.
CREATE OR REPLACE FUNCTION _as_location(m memories) RETURNS memories LANGUAGE plpgsql STABLE AS $$
BEGIN
    m.text := _chunk_location(m.metadata)::text;
    m.metadata := '{}';
    m.id := NULL;
    RETURN m;
END $$;

-- The distinct words under a chunk's first line. A row's column names are left out, as every row has them.
CREATE OR REPLACE FUNCTION _chunk_words(m memories) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    body text := lower(substr(m.text, strpos(m.text, E'\n') + 1));
BEGIN
    IF m.metadata ? 'row' THEN
        body := regexp_replace(body, '(^|; )[^:;]*: ', ' ', 'g');
    END IF;
    RETURN ARRAY(SELECT DISTINCT word FROM regexp_split_to_table(body, '[[:space:][:punct:]]+') word WHERE word <> '');
END $$;

-- Whether a draft holds the words of the forgotten version `old_entry`, which had its location. Once that is purged,
-- any draft there with words that are not stored is taken to hold them.
CREATE OR REPLACE FUNCTION _rereads(draft memories, old_entry bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    old memories := (SELECT m FROM memories m WHERE entry = old_entry);
    unstored text[] := _chunk_words(draft);
    old_words text[];
BEGIN
    IF NOT draft.metadata ? 'row' THEN
        unstored := ARRAY(
            SELECT unnest(unstored)
            EXCEPT
            SELECT unnest(_chunk_words(c)) FROM memories c
            WHERE c.line = _line(draft) AND c.tenant = draft.tenant AND c.document = draft.document
              AND c.hidden_from > _now() AND c.valid_until IS NULL
              AND (c.user_id IS NOT DISTINCT FROM draft.user_id OR c.space = ANY (_readable()))
              AND _chunk_location(c.metadata) = _chunk_location(draft.metadata));
    END IF;
    IF unstored = '{}' OR old.entry IS NULL THEN
        RETURN unstored <> '{}';
    END IF;
    old_words := _chunk_words(old);
    RETURN 3 * (SELECT count(*) FROM unnest(unstored) word WHERE word = ANY (old_words))
        >= greatest(least(cardinality(unstored), cardinality(old_words)), 1);
END $$;
