-- Tags are stored as they were typed, and compared by a normalised key. Spaces and actors store the keys.

-- A tag without case, compatibility forms, outer spaces or a leading #. core/tags.py does the same.
-- Spaces store the result, so changing it needs a data migration.
CREATE OR REPLACE FUNCTION _tag_key(tag text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    blanks CONSTANT text := E' \t\n\r\f\u000b\u0085\u200b\u2028\u2029\ufeff';
BEGIN
    IF tag COLLATE "C" ~ '^[a-z0-9_:-]+$' THEN
        RETURN tag;
    END IF;
    tag := coalesce(nullif(rtrim(ltrim(normalize(tag, NFKC), blanks || '#'), blanks), ''), tag);
    -- Upper case first, so that both forms of the Greek sigma fold alike. Collations disagree on the sharp s and
    -- the dotted I, so those are replaced by hand.
    RETURN normalize(replace(replace(lower(upper(tag COLLATE reticent._folding)) COLLATE "C", E'\u00df', 'ss'), E'i\u0307', 'i'), NFKC);
END $$;

CREATE OR REPLACE FUNCTION _tag_keys(tags text[]) RETURNS text[] LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
    IF array_to_string(tags, '') COLLATE "C" ~ '^[a-z0-9_:-]*$' THEN
        RETURN tags;
    END IF;
    RETURN ARRAY(SELECT _tag_key(tag) FROM unnest(tags) tag);
END $$;

-- Whether the tags include all of these keys. Filters call it for each row, so it skips `_tag_keys` where it can.
CREATE OR REPLACE FUNCTION _has_tags(tags text[], keys text[]) RETURNS boolean LANGUAGE sql STABLE
RETURN tags @> keys OR tags <> '{}' AND array_to_string(tags, '') COLLATE "C" ~ '[^a-z0-9_:-]' AND _tag_keys(tags) @> keys;

-- The keys of the restricted tags among these.
CREATE OR REPLACE FUNCTION _restricted_among(tenant_id text, among text[]) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    keys text[] := _tag_keys(among);
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT _tag_key(id) COLLATE "C" FROM tags WHERE tenant = tenant_id AND restricted AND _tag_key(id) = ANY (keys) ORDER BY 1);
END $$;

-- The spelling under which a tag was first declared, or the name itself if it is undeclared.
CREATE OR REPLACE FUNCTION _tag_named(tenant_id text, name text) RETURNS text LANGUAGE sql STABLE
RETURN coalesce((SELECT id FROM tags WHERE tenant = tenant_id AND _tag_key(id) = _tag_key(name) LIMIT 1), name);

CALL _grant_to_scope('EXECUTE ON FUNCTION _tag_key, _tag_keys, _has_tags');
CALL _grant_to_debug('EXECUTE ON FUNCTION _tag_key, _tag_keys, _has_tags');
