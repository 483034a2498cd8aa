-- Removing a record of the directory that nothing uses. Whatever has memories goes by an erasure.

-- The reason why the record must stay, or null.
CREATE OR REPLACE FUNCTION _use_of_record(tenant_id text, noun text, record_id text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN CASE
        WHEN EXISTS (SELECT FROM holds WHERE (tenant, subject_kind, subject) = (tenant_id, noun, record_id))
            THEN 'A legal hold covers it. Release that first.'
        WHEN EXISTS (SELECT FROM erasures WHERE (tenant, subject_kind, subject) = (tenant_id, noun, record_id)
                     AND status IN ('requested', 'approved', 'executed', 'purging'))
            THEN 'An erasure of it is under way. Finish that first.'
        WHEN EXISTS (SELECT FROM memories WHERE tenant = tenant_id AND record_id = CASE noun
                WHEN 'user' THEN user_id WHEN 'agent' THEN agent_id WHEN 'project' THEN project_id WHEN 'chat' THEN chat_id END)
            THEN 'It has memories. Request its erasure instead.'
        WHEN EXISTS (SELECT FROM spaces s WHERE tenant = tenant_id AND noun || ':' || record_id = ANY (admits)
                     AND EXISTS (SELECT FROM memories m WHERE m.tenant = tenant_id AND (m.space = s.id OR s.id = ANY (m.source_spaces)
                         OR m.space IN (SELECT id FROM spaces derived WHERE derived.tenant = tenant_id AND s.id = ANY (derived.requires)))))
            THEN 'Memories are shared with it. ' || CASE noun WHEN 'user' THEN 'Request its erasure instead.' ELSE 'Remove its members instead.' END
        WHEN EXISTS (SELECT FROM keys k WHERE tenant = tenant_id AND to_jsonb(k)->>(noun || '_id') = record_id
                     AND revoked_at IS NULL AND (expires_at <= _now()) IS NOT TRUE)
            THEN 'A key is bound to it. Revoke that first.'
        WHEN noun = 'user' AND EXISTS (SELECT FROM participants WHERE tenant = tenant_id AND user_id = record_id)
            THEN 'It is in a chat, where it may still be listening. Remove it from its chats first.'
        WHEN noun = 'project' AND EXISTS (SELECT FROM chats WHERE tenant = tenant_id AND project_id = record_id)
            THEN 'It has chats. Move or remove those first.'
    END;
END $$;

CREATE OR REPLACE FUNCTION _remove_record(tenant_id text, noun text, record_id text) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    use text := _use_of_record(tenant_id, noun, record_id);
BEGIN
    IF use IS NOT NULL THEN
        PERFORM _fail('Conflict', 'The %s %L cannot be removed. %s', noun, record_id, use);
    END IF;
    -- Otherwise undoing a narrowing would admit a later user or group of this name.
    UPDATE narrowings SET audience = jsonb_set(audience, ARRAY[noun || 's'], (audience->(noun || 's')) - record_id)
    WHERE tenant = tenant_id AND audience IS NOT NULL AND audience->(noun || 's') ? record_id;
    EXECUTE format('DELETE FROM %I WHERE tenant = $1 AND id = $2', noun || 's') USING tenant_id, record_id;
END $$;
