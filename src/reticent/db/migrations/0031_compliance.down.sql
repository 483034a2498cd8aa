SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _attest;
DROP TABLE compliance_heads, compliance_log;
