INSERT INTO revisers
SELECT DISTINCT ON (entry) entry, m.tenant, e.user_id FROM events e JOIN memories m USING (entry)
WHERE e.change IN ('modified', 'reverted') ORDER BY entry, e.at ON CONFLICT DO NOTHING;

-- Earlier purges left the legal basis as it was typed.
UPDATE erasures SET legal_basis = _citation(legal_basis) WHERE status = 'purged' OR subject IS NULL;

-- Erasures that wait for their purge take their user's revisions too.
DO $$
DECLARE
    e erasures;
BEGIN
    FOR e IN SELECT * FROM erasures x WHERE status IN ('executed', 'purging') AND subject_kind = 'user' AND subject IS NOT NULL AND _takes_all(x) LOOP
        PERFORM _take_revisions(e);
        PERFORM _find_erased(e);
        PERFORM _hide_erased(e);
        e := _counted(e);
        UPDATE erasures SET revisions = e.revisions WHERE tenant = e.tenant AND id = e.id;
    END LOOP;
END $$;
