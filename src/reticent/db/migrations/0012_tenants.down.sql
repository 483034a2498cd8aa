DROP FUNCTION reticent._drop_tenant;
