DROP TABLE compliance_heads, compliance_log;
