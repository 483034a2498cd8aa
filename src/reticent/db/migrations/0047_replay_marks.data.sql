-- Marks what is forgotten or erased and not yet purged, except what has been imported or ingested again since.

SELECT _set_replay_marks(tenant, id) FROM (
    SELECT DISTINCT tenant, id FROM memories m
    WHERE erased_at IS NOT NULL OR forgotten_at IS NOT NULL AND replaced_at IS NULL AND NOT EXISTS (
        SELECT FROM memories later
        WHERE m.kind IN ('note', 'chunk') AND (later.fingerprint = m.fingerprint OR later.line = m.line)
          AND (later.tenant, later.text) = (m.tenant, m.text) AND later.recorded_at >= m.forgotten_at
          AND later.replaced_at IS NULL AND later.hidden_from > _now())) hidden;
