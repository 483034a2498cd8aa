SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _neighbours, _fetch, _compare, _vectors, _gather, _shipment, _packed;
