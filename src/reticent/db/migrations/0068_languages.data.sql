-- Texts in other languages gain their stems and the days that they refer to.
SELECT _reindex(tenant, array_agg(DISTINCT id), _now()) FROM memories m
WHERE EXISTS (SELECT FROM entries WHERE entry = m.entry) AND NOT _is_plainly_english(text)
  AND (EXISTS (SELECT FROM _language_stems(text)) OR (_translated_dates(text)).english IS NOT NULL)
GROUP BY tenant, entry / 1000;
