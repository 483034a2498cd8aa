-- The collation with which search terms are lowercased.

-- The database's own locale may be C, which lowers only ASCII.
DO $$
BEGIN
    EXECUTE format('CREATE COLLATION _folding FROM %s', coalesce((
        SELECT oid::regcollation::text FROM pg_collation
        WHERE collname IN ('pg_c_utf8', 'und-x-icu', 'C.utf8') AND collencoding IN (-1, pg_char_to_encoding('UTF8'))
        ORDER BY collname = 'pg_c_utf8' DESC, collname = 'und-x-icu' DESC LIMIT 1), '"C"'));
END $$;
