SET LOCAL search_path = reticent, pg_temp;

DROP POLICY reading ON memories;
DROP POLICY writing ON memories;
DROP POLICY forgetting ON memories;
DO $$ BEGIN EXECUTE format('REVOKE ALL ON memories FROM %I', _scope_role()); END $$;
DROP FUNCTION _hold, _may_forget, _may_change, _is_in_reach, _write_refusal, _enter, _actor_of, _held, _readable, _acting;
DROP TYPE _actor;
