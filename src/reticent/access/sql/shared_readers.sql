-- Compares the readers of spaces, for background work that has no scope.

-- The spaces that have the same audience as this one, apart from a chat's period and from what their sources require.
CREATE OR REPLACE FUNCTION _same_audience(space_id bigint) RETURNS bigint[] LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT other.id FROM spaces s JOIN spaces other USING (tenant, holder, visibility)
    WHERE s.id = space_id AND (other.admits, other.agent_id, other.project_id, other.branch, other.restricted_tags)
        IS NOT DISTINCT FROM (s.admits, s.agent_id, s.project_id, s.branch, s.restricted_tags));

-- Spaces that every reader of this one may read too. It errs on the safe side, and looks only at the same holder.
CREATE OR REPLACE FUNCTION _open_to_readers_of(space_id bigint) RETURNS bigint[] LANGUAGE sql STABLE
RETURN ARRAY(
    WITH wider AS (
        SELECT other.id, other.requires FROM spaces s JOIN spaces other USING (tenant, holder, visibility)
        WHERE s.id = space_id AND (other.admits, other.project_id, other.branch) IS NOT DISTINCT FROM (s.admits, s.project_id, s.branch)
          AND (other.agent_id IS NULL OR other.agent_id = s.agent_id) AND other.restricted_tags <@ s.restricted_tags
          AND (EXISTS (SELECT FROM chats WHERE tenant = s.tenant AND id = s.chat_id AND history = 'shared') OR NOT EXISTS (
              SELECT FROM (
                  SELECT presence FROM participants WHERE tenant = s.tenant AND chat_id = s.chat_id
                  UNION ALL SELECT presence FROM former_participants WHERE tenant = s.tenant AND chat_id = s.chat_id
                  UNION ALL SELECT stranger_presence FROM chats WHERE tenant = s.tenant AND id = s.chat_id) people
              WHERE presence @> s.period AND NOT presence @> other.period))
    )
    SELECT id FROM wider WHERE requires <@ ARRAY(SELECT id FROM wider WHERE requires = '{}'));
