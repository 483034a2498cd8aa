DROP TABLE ratings;

-- Earlier schemas compare tags exactly, so spaces go back from each tag's key to its declared spelling. `_tag_key` is
-- not available here. A spelling that this simpler folding misses keeps its key, which admits no new reader.
CREATE TEMPORARY TABLE respelled AS
SELECT s.id, s.tenant, declared.tags, sha256(convert_to(json_build_array(
    s.visibility, s.user_id, s.chat_id, s.agent_id, s.project_id, s.branch, declared.tags, s.requires)::text, 'UTF8')) AS digest
FROM spaces s, LATERAL (SELECT ARRAY(
    SELECT coalesce(t.id, key) COLLATE "C" FROM unnest(s.restricted_tags) key
    LEFT JOIN tags t ON t.tenant = s.tenant AND t.restricted
        AND lower(ltrim(btrim(normalize(t.id, NFKC)), '#') COLLATE _folding) = key
    ORDER BY 1) AS tags) declared
WHERE declared.tags <> s.restricted_tags;
-- The spaces that the upgrade emptied still hold those digests.
UPDATE spaces s SET digest = sha256(s.digest || int8send(s.id)) FROM respelled r WHERE (s.tenant, s.digest) = (r.tenant, r.digest);
UPDATE spaces s SET restricted_tags = r.tags, digest = r.digest FROM respelled r WHERE s.id = r.id;
DROP TABLE respelled;
