-- Snowball stemming for languages other than English. A text keeps its plain terms and gains its stems, so a text or a
-- query whose language is not recognised still matches word for word.

CREATE OR REPLACE FUNCTION _has_english_words(content text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN left(content, 1000) COLLATE "C" ~* '\m(?:the|and|you|your|my|with|that|this|what|have|are|to|it|did|does|how|when|where|who|which)\M';

-- A quick test that spares most English texts all of the work below.
CREATE OR REPLACE FUNCTION _is_plainly_english(content text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN _has_english_words(content)
    AND (octet_length(content) = length(content) OR left(content, 1000) COLLATE "C" !~ '[\u00c0-\u1fff\u3400-\u9fff]');

-- The stemmers for Latin letters that have stop words, by which their language is recognised. Ties go to the earlier.
CREATE OR REPLACE FUNCTION _latin_stemmers() RETURNS regdictionary[] LANGUAGE sql IMMUTABLE
RETURN '{spanish_stem,german_stem,french_stem,portuguese_stem,italian_stem,dutch_stem,swedish_stem,danish_stem,norwegian_stem,
         finnish_stem,hungarian_stem,turkish_stem}'::regdictionary[];

-- Accents are kept, because the stemmers need them.
CREATE OR REPLACE FUNCTION _spelled_words(content text) RETURNS SETOF text LANGUAGE sql IMMUTABLE ROWS 20
BEGIN ATOMIC
    SELECT word[1] COLLATE "default" FROM regexp_matches(lower(normalize(content) COLLATE _folding) COLLATE "C",
        '[a-z\u00df-\u00f6\u00f8-\u024f\u0370-\u04ff\u0621-\u0652\u0900-\u0963]{2,60}', 'g') word;
END;

-- The stemmer of the language that has most of the text's stop words. Null if that is English, or if they are too few.
CREATE OR REPLACE FUNCTION _latin_stemmer(content text, min_stop_words integer) RETURNS regdictionary LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    -- Names are left out: Ben and Dan are stop words in Dutch.
    words text[] := ARRAY(SELECT DISTINCT _spelled_words(regexp_replace(left(content, 600) COLLATE "C", '(?<=[^.?!] )[A-Z][a-z]*', ' ', 'g')));
BEGIN
    RETURN (
        SELECT nullif(candidate, 'english_stem'::regdictionary)
        FROM unnest('english_stem'::regdictionary || _latin_stemmers()) WITH ORDINALITY listed (candidate, place), unnest(words) word
        WHERE ts_lexize(candidate, word) = '{}' GROUP BY candidate, place HAVING count(*) >= min_stop_words ORDER BY count(*) DESC, place LIMIT 1);
END $$;

-- Outside the Latin letters, a word's script decides.
CREATE OR REPLACE FUNCTION _stemmer_of(word text, latin regdictionary) RETURNS regdictionary LANGUAGE sql IMMUTABLE
RETURN CASE WHEN ascii(word) < 880 THEN latin WHEN ascii(word) < 1024 THEN 'greek_stem'::regdictionary
    WHEN ascii(word) < 1280 THEN 'russian_stem'::regdictionary WHEN ascii(word) < 2304 THEN 'arabic_stem'::regdictionary
    ELSE 'hindi_stem'::regdictionary END;

-- The stemmer's name keeps the stem apart from English words. Null for a stop word.
CREATE OR REPLACE FUNCTION _language_stem(stemmer regdictionary, word text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
    RETURN stemmer::text || ':' || _unaccented((ts_lexize(stemmer, word))[1]);
END $$;

-- A text's stems in its own language. A Latin stemmer's bare name is a term too, which shows that a scope uses it.
CREATE OR REPLACE FUNCTION _language_stems(content text) RETURNS TABLE (stem text, frequency integer) LANGUAGE plpgsql IMMUTABLE ROWS 20 AS $$
DECLARE
    latin regdictionary;
BEGIN
    IF _is_plainly_english(content) THEN
        RETURN;
    END IF;
    latin := _latin_stemmer(content, 1);
    IF latin IS NOT NULL OR octet_length(content) > length(content) THEN
        RETURN QUERY
        SELECT stemmed, count(*)::integer FROM (
            SELECT _language_stem(_stemmer_of(word, latin), word) FROM _spelled_words(content) word UNION ALL SELECT latin::text || ':'
        ) words (stemmed) WHERE stemmed IS NOT NULL GROUP BY stemmed;
    END IF;
END $$;

-- Words that belong to the form of a question and are not on Snowball's lists of stop words. They have no accents.
CREATE OR REPLACE FUNCTION _foreign_framing_words() RETURNS text[] LANGUAGE sql IMMUTABLE
RETURN regexp_split_to_array(
    'cual cuales cuando cuanto cuanta cuantos cuantas donde quien quienes algun alguna alguno dije dijo dime hablamos hice paso sabes recuerdas
     wann warum wer wem wen wessen wieviel viele welche welcher welches welchem welchen gesagt gemacht passiert gesprochen erzahlt
     quel quelle quels quelles quand combien comment pourquoi quoi est dit fait passe parle
     qual quais quanto quanta quantos quantas onde algum alguma disse falei falamos fiz aconteceu
     сколько почему какои какая какое какие каком какого каких какую каков какова случилось произошло говорил говорила делал делала', '\s+');

-- Returns a query's terms, those of them that only frame the question, and its date words in English if it has any in
-- another language. It reads the postings, so it runs within a scope.
CREATE OR REPLACE FUNCTION _query_terms(query text, framing text, OUT terms integer[], OUT framing_terms integer[], OUT date_words text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    readable bigint[];
    latin regdictionary;
    in_scope regdictionary[];
    dates record;
    dropped integer[];
    added integer[];
BEGIN
    IF NOT _is_plainly_english(query) THEN
        readable := _readable();
        -- One stop word is too few if it could be an English word, such as "son".
        latin := _latin_stemmer(query, CASE WHEN octet_length(query) > length(query) THEN 1 ELSE 2 END);
        in_scope := ARRAY(SELECT stemmer FROM unnest(_latin_stemmers()) stemmer
                          WHERE EXISTS (SELECT FROM postings WHERE space = ANY (readable) AND term = hashtext(stemmer::text || ':') OFFSET 0));
        dates := _translated_dates(query);
        date_words := dates.english;
        -- Chinese terms are pairs of characters, so they span the words.
        framing := concat_ws(' ', CASE WHEN latin IS NULL THEN framing END, dates.original, replace(dates.original, ' ', ''));
        IF latin IS NOT NULL OR in_scope <> '{}' OR octet_length(query) > length(query) THEN
            framing := concat_ws(' ', framing, (
                SELECT string_agg(word, ' ') FROM _spelled_words(query) word WHERE _unaccented(word) = ANY (_foreign_framing_words())));
            -- Chinese has no stemmer, and so no list of stop words.
            query := coalesce(nullif(btrim(regexp_replace(query COLLATE "C",
                '为什么|什么时候|什么|怎么样?|如何|哪[里儿个些一]?|多少|是否|有没有|发生|我们?|[做的了吗呢是谁？]', ' ', 'g')), ''), query) COLLATE "default";
            framing_terms := ARRAY(SELECT hashtext(stem) FROM _stems(framing));
            SELECT array_agg(plain) FILTER (WHERE is_stop_word OR stemmed IS NOT NULL AND NOT EXISTS (
                       SELECT FROM postings WHERE space = ANY (readable) AND term = plain OFFSET 0)),
                   array_agg(stemmed) FILTER (WHERE stemmed IS NOT NULL)
            INTO dropped, added
            FROM (SELECT DISTINCT _spelled_words(left(query, 2000))) words (word),
                LATERAL (SELECT hashtext(_stem(_unaccented(word))), ts_lexize(_stemmer_of(word, latin), word) = '{}' OFFSET 0) form (plain, is_stop_word)
                -- A short text's language is easily mistaken, so the stem that the scope has most often is taken.
                LEFT JOIN LATERAL (
                    SELECT candidate FROM (
                        SELECT DISTINCT hashtext(_language_stem(_stemmer_of(word, stemmer), word)) FROM unnest(in_scope || latin) stemmer) stems (candidate),
                        LATERAL (SELECT count(*) FROM (SELECT FROM postings WHERE space = ANY (readable) AND term = candidate LIMIT 20) few) counted (count)
                    WHERE count > 0 AND is_stop_word IS NOT TRUE AND plain <> ALL (framing_terms)
                      AND NOT EXISTS (SELECT FROM postings WHERE space = ANY (readable) AND term = ~plain OFFSET 0)
                    ORDER BY count DESC, candidate LIMIT 1) best (stemmed) ON true;
        END IF;
    END IF;
    terms := ARRAY(SELECT hashtext(stem) FROM _stems(query) GROUP BY 1);
    framing_terms := CASE WHEN framing = '' THEN '{}' ELSE ARRAY(SELECT hashtext(stem) FROM _stems(framing)) END;
    IF dropped IS NOT NULL OR added IS NOT NULL THEN
        terms := coalesce(nullif(ARRAY(SELECT unnest(terms) EXCEPT SELECT unnest(dropped) UNION SELECT unnest(added)), '{}'), terms);
    END IF;
END $$;
CALL _plan_by_index('_query_terms');

CALL _grant_to_scope('EXECUTE ON FUNCTION _has_english_words, _is_plainly_english, _latin_stemmers, _spelled_words, _latin_stemmer,'
    ' _stemmer_of, _language_stem, _language_stems, _foreign_framing_words, _query_terms');
CALL _grant_to_debug('EXECUTE ON FUNCTION _has_english_words, _is_plainly_english, _latin_stemmers, _spelled_words, _latin_stemmer,'
    ' _stemmer_of, _language_stem, _language_stems');
