-- drop_tenant --
SELECT reticent._drop_tenant(%(tenant)s)
