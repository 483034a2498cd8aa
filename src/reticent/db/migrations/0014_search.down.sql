SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _neighbours, _fetch, _compare, _gather, _shipment, _beside, _packed;
