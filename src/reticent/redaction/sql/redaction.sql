-- Redaction before storing is a setting of the tenant. The Python process redacts, and the database checks that it did.

CREATE OR REPLACE FUNCTION _set_redacted_kinds(caller jsonb, kinds text[], adding boolean) RETURNS text[]
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    tenant_id text := caller->>'tenant';
    before text[];
BEGIN
    -- Wait for the writes under way, so that every write that commits after this change was checked against it.
    PERFORM _lock_tenant(tenant_id, alone => true);
    before := coalesce((SELECT redact_stored FROM tenant_settings WHERE tenant = tenant_id), '{}');
    kinds := ARRAY(SELECT DISTINCT unnest(kinds || CASE WHEN adding THEN before END) ORDER BY 1);
    IF kinds <> before THEN
        INSERT INTO tenant_settings (tenant, redact_stored) VALUES (tenant_id, kinds)
        ON CONFLICT (tenant) DO UPDATE SET redact_stored = excluded.redact_stored;
        PERFORM _attest(caller, 'redaction.set', jsonb_build_object('details', jsonb_build_object('kinds', kinds, 'before', before)));
    END IF;
    RETURN kinds;
END $$;

-- False only if the Python finder of this kind cannot match the content. A test compares the two.
CREATE OR REPLACE FUNCTION _may_contain(kind text, content text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    -- Python's \d matches the digits of every script.
    digit CONSTANT text := '[0-9'
        '\u0660-\u0669\u06f0-\u06f9\u07c0-\u07c9\u0966-\u096f\u09e6-\u09ef\u0a66-\u0a6f\u0ae6-\u0aef\u0b66-\u0b6f'
        '\u0be6-\u0bef\u0c66-\u0c6f\u0ce6-\u0cef\u0d66-\u0d6f\u0de6-\u0def\u0e50-\u0e59\u0ed0-\u0ed9\u0f20-\u0f29'
        '\u1040-\u1049\u1090-\u1099\u17e0-\u17e9\u1810-\u1819\u1946-\u194f\u19d0-\u19d9\u1a80-\u1a89\u1a90-\u1a99'
        '\u1b50-\u1b59\u1bb0-\u1bb9\u1c40-\u1c49\u1c50-\u1c59\ua620-\ua629\ua8d0-\ua8d9\ua900-\ua909\ua9d0-\ua9d9'
        '\ua9f0-\ua9f9\uaa50-\uaa59\uabf0-\uabf9\uff10-\uff19\U00010000-\U0001efff\U0001fbf0-\U0001fbf9]';
    next_digit CONSTANT text := '(?:[^0-9A-Za-z]{0,3}' || digit || ')';
BEGIN
    -- JSON escapes in a tool call can encode any character.
    RETURN content ~ '\\[u/]' OR CASE kind
        WHEN 'email' THEN content ~ '@|%40|\uff20|at[])]'
        WHEN 'phone' THEN content ~ (digit || next_digit || '{6}')
        WHEN 'ssn' THEN content ~ (digit || next_digit || '{8}')
        WHEN 'card' THEN content ~ (digit || next_digit || '{12}')
        WHEN 'iban' THEN content ~ '[A-Za-z]{2}[0-9]{2}(?:[ \u00a0-]?[A-Za-z0-9]){11}'
        WHEN 'secret' THEN translate(normalize(content, NFKC), U&'\0130\0131', 'ii') COLLATE "C" ~* (
            'pass(?:word|wd|phrase|code)|[_-]pass|pwd|secret|token|credential|authorization|cookie|bearer |rtk_|eyJ'
            '|(?:api|access|private|account|signing|encryption)[ _-]?key|[?&](?:key|sig|signature|x-amz-signature)='
            '|://\S*@|hooks\.slack\.com|discord\.com/api|[a-z0-9_-]{16}')
        ELSE true END;
END $$;

-- Refuses drafts that were not redacted as the tenant's setting requires. Each draft's `redacted` lists the kinds that
-- the process applied, or is true for text that is already stored. The public SQL functions, whose scopes have a
-- `credential`, cannot redact, so their text is refused if it might need redaction.
CREATE OR REPLACE FUNCTION _require_redacted(scope jsonb, drafts jsonb) RETURNS void
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    kinds text[] := coalesce((SELECT redact_stored FROM tenant_settings WHERE tenant = scope->>'tenant'), '{}');
    suspected text;
BEGIN
    IF kinds = '{}' AND NOT drafts @? '$[*].redacted' THEN
        RETURN;
    ELSIF scope ? 'credential' THEN
        SELECT kind INTO suspected FROM jsonb_array_elements(drafts) draft, unnest(kinds) kind
        WHERE _may_contain(kind, concat_ws(' | ', draft->>'text', draft->>'metadata', draft->>'tool_calls', draft->>'rationale', draft->>'options'))
        LIMIT 1;
        IF FOUND THEN
            PERFORM _fail('Forbidden', 'This tenant redacts the kind %L before storing, and the text or its metadata may contain it. '
                'The SQL functions cannot redact, so nothing was stored. Write it through the library or HTTP.', suspected);
        END IF;
    ELSIF EXISTS (
        SELECT FROM jsonb_array_elements(drafts) draft, coalesce(draft->'redacted', '[]') applied
        WHERE applied <> 'true' AND NOT (applied @> to_jsonb(kinds) AND applied <@ to_jsonb(kinds))) THEN
        PERFORM _fail('Conflict', 'The tenant''s redaction setting differs from the one that this write applied, so it was not stored. Try it again.');
    END IF;
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _require_redacted');
