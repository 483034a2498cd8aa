-- screen_import --
SELECT reticent._screen_import(%(scope)s, %(drafts)s)

-- withdraw_document --
SELECT reticent._withdraw_document(%(scope)s, %(name)s)

-- is_replayed_delivery --
SELECT reticent._is_replayed_delivery(%(tenant)s, %(address)s, %(ref)s, %(text)s, to_timestamp(%(sent)s::bigint))
