-- Refuses a database that is newer than this release, or whose migrations are not the ones that this release has.
-- The version that the database must be at is null if any will do.
DO $$
DECLARE
    expected CONSTANT integer := :version;
    checksums CONSTANT text[] := :checksums;
    own_release CONSTANT text := :release;
    applied jsonb := '[]';
    last jsonb;
    at_version integer;
    code_release text;
    odd text;
BEGIN
    -- The first migration checks this too, but a script with characters that the encoding lacks fails before it runs.
    IF current_setting('server_encoding') <> 'UTF8' THEN
        RAISE EXCEPTION USING ERRCODE = 'RT006', MESSAGE = format(
            'This database is encoded in %s. Use one made with: CREATE DATABASE ... ENCODING UTF8 TEMPLATE template0',
            current_setting('server_encoding'));
    END IF;
    IF to_regclass('reticent.migrations') IS NOT NULL THEN
        SELECT coalesce(jsonb_agg(to_jsonb(m) ORDER BY version), '[]') INTO applied FROM reticent.migrations m;
    END IF;
    last := applied->-1;
    at_version := coalesce((last->>'version')::integer, 0);
    IF at_version > cardinality(checksums) THEN
        RAISE EXCEPTION USING ERRCODE = 'RT004', MESSAGE = format(
            'This database was migrated by a newer release, Reticent %s, to schema version %s (%s). This is %s, which knows up to %s. Upgrade Reticent.',
            last->>'release', at_version, last->>'name', own_release, cardinality(checksums));
    END IF;

    IF to_regclass('reticent.code_versions') IS NOT NULL THEN
        SELECT release INTO code_release FROM reticent.code_versions ORDER BY number DESC LIMIT 1;
    END IF;
    IF (regexp_match(code_release, '^(\d+)\.(\d+)\.(\d+)'))::integer[] > (regexp_match(own_release, '^(\d+)\.(\d+)\.(\d+)'))::integer[] THEN
        RAISE EXCEPTION USING ERRCODE = 'RT004', MESSAGE = format(
            'This database has the functions of a newer release, Reticent %s. This is %s. Upgrade Reticent.', code_release, own_release);
    END IF;

    SELECT string_agg(version::text, ', ') INTO odd FROM generate_series(1, at_version) version
    WHERE NOT applied @> jsonb_build_array(jsonb_build_object('version', version));
    IF odd IS NOT NULL THEN
        RAISE EXCEPTION USING ERRCODE = 'RT004', MESSAGE = format(
            'This database is at schema version %s, but skipped migration %s. Apply what was skipped (reticent db sql --after N, of the release that has it), or restore a backup.',
            at_version, odd);
    END IF;

    SELECT string_agg(format('%s (%s)', m->>'version', m->>'name'), ', ') INTO odd FROM jsonb_array_elements(applied) m
    WHERE m->>'checksum' <> checksums[(m->>'version')::integer];
    IF odd IS NOT NULL THEN
        RAISE EXCEPTION USING ERRCODE = 'RT004', MESSAGE = format(
            'Migration %s was edited after this database applied it. Install Reticent again from a release, and put the change in a new migration.', odd);
    END IF;

    IF at_version <> expected THEN
        RAISE EXCEPTION USING ERRCODE = 'RT004', MESSAGE = format(
            'This file upgrades schema version %s, and the database is at version %s. Nothing was changed. Use: reticent db sql --after %s',
            expected, at_version, at_version);
    END IF;
END $$;
