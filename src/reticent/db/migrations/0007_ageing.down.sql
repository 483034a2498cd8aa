SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _apply_retention, _lapse, _refuse_for_hold, _is_under_hold, _hold_on, _sinks_below, _boost, _boosted, _age_of, _aged;
DROP TYPE _age;
DROP FUNCTION _tiers;
DROP TABLE session_ttls, usage;
