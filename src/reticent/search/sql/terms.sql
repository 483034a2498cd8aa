-- How text becomes search terms. It is in SQL so that every writer and every query split text the same way.

-- Removes accents and unifies look-alike characters. Case is kept, so that camelCase can be split.
CREATE OR REPLACE FUNCTION _unaccented(content text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN octet_length(content) = length(content) THEN content ELSE
    regexp_replace(regexp_replace(regexp_replace(
        translate(
            normalize(regexp_replace(normalize(content, NFKD) COLLATE "C",
                '[\u00ad\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u200c\u200d\ufe00-\ufe0f]', '', 'g'), NFC),
            'øØłŁđĐıς', 'oOlLdDiσ'),
        '[ßẞ]', 'ss', 'g'), '[æÆ]', 'ae', 'g'), '[œŒ]', 'oe', 'g') END;

-- The words of a text: identifiers whole and by part, and pairs of characters where there are no spaces.
CREATE OR REPLACE FUNCTION _words(content text) RETURNS SETOF text LANGUAGE plpgsql IMMUTABLE ROWS 20 AS $$
DECLARE
    -- Code points, not classes, so that the result is the same under every locale.
    han CONSTANT text := '\u3400-\u9fff\U00020000-\U0003ffff';
    unspaced CONSTANT text := han || '\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af';
    letters CONSTANT text := '[0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u060b\u0620-\u0669\u066e-\u06d3\u06d5-\u0963'
        '\u0966-\u0dff\u0f00-\u0fff\u10a0-\u177f\u1800-\u1fff\u2c00-\u2dff\ua000-\uabff\U00010000-\U0001efff]+';
    plain text COLLATE "C" := _unaccented(content);
BEGIN
    RETURN QUERY
    SELECT lower(word COLLATE _folding) COLLATE "default"
    FROM regexp_matches(plain, letters || '(?:[-_.@/:+]+' || letters || ')*', 'g') token,
    unnest(CASE WHEN token[1] ~ '[-_.@/:+]|[a-z][A-Z]'
        THEN token || regexp_split_to_array(token[1], '[-_.@/:+]+|(?<=[a-z])(?=[A-Z])') ELSE token END) word;

    IF octet_length(plain) > length(plain) THEN
        RETURN QUERY
        SELECT gram COLLATE "default"
        FROM regexp_matches(plain, '[' || unspaced || ']+|[\u2600-\u27bf\U0001f300-\U0001faff]', 'g') run,
        LATERAL (
            SELECT letter, lead(letter) OVER () AS following FROM string_to_table(run[1], NULL) letter
        ) pair,
        LATERAL (VALUES (letter || following),
                        (CASE WHEN letter ~ ('[' || han || ']') OR letter = run[1] THEN letter END)) grams (gram)
        WHERE gram IS NOT NULL;
    END IF;
END $$;

-- Null for a stop word. The stemmer knows no irregular forms, and takes the names Will and Don for stop words.
CREATE OR REPLACE FUNCTION _stem(word text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN word COLLATE "C" !~ '^[a-z]+$' THEN word ELSE coalesce('{
    "ate":"eat", "eaten":"eat", "became":"become", "began":"begin", "begun":"begin", "blew":"blow",
    "blown":"blow", "bought":"buy", "broke":"break", "broken":"break", "brought":"bring", "built":"build",
    "came":"come", "caught":"catch", "children":"child", "chose":"choose", "chosen":"choose", "dealt":"deal",
    "drank":"drink", "drawn":"draw", "drew":"draw", "driven":"drive", "drove":"drive", "dug":"dig",
    "fallen":"fall", "fed":"feed", "feet":"foot", "fell":"fall", "felt":"feel", "flew":"fly", "flown":"fly",
    "forgot":"forget", "forgotten":"forget", "fought":"fight", "found":"find", "froze":"freeze",
    "frozen":"freeze", "gave":"give", "given":"give", "goes":"go", "gone":"go", "went":"go", "got":"get",
    "gotten":"get", "grew":"grow", "grown":"grow", "heard":"hear", "held":"hold", "hid":"hide", "hidden":"hide",
    "hung":"hang", "kept":"keep", "knew":"know", "known":"know", "learnt":"learn", "led":"lead", "lent":"lend",
    "lost":"lose", "made":"make", "meant":"mean", "men":"man", "met":"meet", "mice":"mouse", "paid":"pay",
    "ran":"run", "rang":"ring", "ridden":"ride", "rode":"ride", "said":"say", "sang":"sing", "sung":"sing",
    "saw":"see", "seen":"see", "sent":"send", "shot":"shoot", "shown":"show", "slept":"sleep", "sold":"sell",
    "sought":"seek", "spent":"spend", "spoke":"speak", "spoken":"speak", "stole":"steal", "stolen":"steal",
    "stood":"stand", "swam":"swim", "taken":"take", "took":"take", "taught":"teach", "teeth":"tooth",
    "thought":"think", "threw":"throw", "thrown":"throw", "told":"tell", "understood":"understand",
    "woke":"wake", "women":"woman", "won":"win", "wore":"wear", "worn":"wear", "written":"write",
    "wrote":"write", "will":"will", "don":"don"
}'::jsonb ->> word, (ts_lexize('english_stem', word))[1]) END;

-- Stemmed and counted. Stop words are left out, unless the text has nothing else.
CREATE OR REPLACE FUNCTION _stems(content text) RETURNS TABLE (stem text, frequency integer)
LANGUAGE plpgsql IMMUTABLE ROWS 20 AS $$
DECLARE
    -- Contractions and the verb "will" are removed here, while apostrophes and capitals still tell them from names.
    bare text := regexp_replace(content COLLATE "C",
        '\m[A-Za-z]{1,6}[nN][''\u2019][tT]\M|[''\u2019](?:s|d|m|ll|re|ve)\M|\mwill\M'
        '|\mWill (?:I|you|s?he|it|we|they|there|the|this|that|my|our|be|do)\M', ' ', 'g');
BEGIN
    RETURN QUERY
    SELECT stemmed, count(*)::integer FROM (SELECT _stem(word) FROM _words(bare) word OFFSET 0) words (stemmed)
    WHERE stemmed IS NOT NULL GROUP BY stemmed;
    IF NOT FOUND THEN
        RETURN QUERY SELECT word, count(*)::integer FROM _words(content) word GROUP BY word;
    END IF;
END $$;

-- Terms are kept as hashes: they are short, and of one length however long the word.
CREATE OR REPLACE FUNCTION _terms(content text) RETURNS TABLE (term integer, frequency smallint) LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT hashtext(stem), least(sum(frequency), 32767)::smallint
    FROM (SELECT * FROM _stems(content) UNION ALL SELECT * FROM _language_stems(content)) stems GROUP BY 1;
END;

-- Up to three terms by which a query may name this speaker. An id such as user-12 counts only whole.
CREATE OR REPLACE FUNCTION _speaker_terms(speaker text) RETURNS bytea LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    name text COLLATE "C" := speaker;
    packed bytea;
BEGIN
    IF name ~ '^[A-Za-z]+$|^[!-~]*[0-9][!-~]*$' THEN
        packed := int4send(hashtext(coalesce(_stem(lower(name)), lower(name)) COLLATE "default"));
    ELSIF name IS NOT NULL THEN
        SELECT string_agg(int4send(hashtext(stem)), '' ORDER BY length(stem) DESC, stem COLLATE "C") INTO packed
        FROM _stems(split_part(ltrim(speaker, '@'), '@', 1));
    END IF;
    RETURN substr(coalesce(packed, '') || '\x000000000000000000000000'::bytea, 1, 12);
END $$;

-- The first and the last day that a text refers to by "yesterday" or "last week", as days since 2000.
CREATE OR REPLACE FUNCTION _days_referred_to(lowered text, day date) RETURNS bytea LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    weekdays CONSTANT text[] := '{mon,tue,wed,thu,fri,sat,sun}';
    -- The match takes no groups, which would make it several times slower.
    words text[] := string_to_array(substring(lowered COLLATE "C" FROM
        '\m(?:yesterday|today|tonight|tomorrow|(?:last|this|next|on) (?:mon|tues|wednes|thurs|fri|satur|sun)day'
        '|(?:last|this|next) (?:night|morning|evening|weekend|week|month|year)'
        '|(?:[0-9]{1,2}|an?|one|two|three|four|five|six|few|couple(?: of)?) (?:day|week|month|year)s? ago)\M'), ' ');
    step integer := CASE words[1] WHEN 'last' THEN -1 WHEN 'next' THEN 1 ELSE 0 END;
    first date := day;
    span integer := 0;
BEGIN
    IF words IS NULL OR day NOT BETWEEN '2000-01-01'::date - 32000 AND '2000-01-01'::date + 32000 THEN
        RETURN '\x7fff8000';
    ELSIF words[2] IS NULL THEN
        first := day + CASE words[1] WHEN 'yesterday' THEN -1 WHEN 'tomorrow' THEN 1 ELSE 0 END;
    ELSIF words[3] IS NOT NULL THEN
        span := CASE left(words[cardinality(words) - 1], 1) WHEN 'd' THEN 1 WHEN 'w' THEN 7 WHEN 'm' THEN 30 ELSE 365 END;
        step := CASE WHEN words[1] < ':' THEN words[1]::integer WHEN words[1] = 'couple' THEN 2 WHEN words[1] = 'few' THEN 3
            ELSE coalesce(array_position('{one,two,three,four,five,six}', words[1]), 1) END;
        first := day - step * span - span / 2;
        span := span - 1;
    ELSIF words[2] IN ('week', 'month', 'year') THEN
        first := date_trunc(words[2], day + step * ('1 ' || words[2])::interval);
        span := CASE words[2] WHEN 'week' THEN 6 WHEN 'month' THEN 30 ELSE 364 END;
    ELSIF words[2] IN ('night', 'morning', 'evening') THEN
        first := day + step;
    ELSE
        span := (words[2] = 'weekend')::integer;
        first := day - extract(isodow FROM day)::integer + coalesce(array_position(weekdays, left(words[2], 3)), 6);
        first := first + CASE WHEN step < 0 AND first + span >= day THEN -7 WHEN step > 0 AND first <= day THEN 7 ELSE 0 END;
    END IF;
    step := greatest(first - '2000-01-01'::date, -32768);
    RETURN int2send(step::smallint) || int2send((step + span)::smallint);
END $$;

-- How far the days that a text refers to move if it was said on `other_day`, as it was in some other time zone.
-- 0 is not at all, 1 is a day, 2 is a week, and 3 is a whole month or year.
CREATE OR REPLACE FUNCTION _day_move(lowered text, days bytea, other_day date) RETURNS integer LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN CASE abs((_integer_at(_days_referred_to(lowered, other_day), 0) >> 16) - (_integer_at(days, 0) >> 16))
        WHEN 0 THEN 0 WHEN 1 THEN 1 WHEN 7 THEN 2 ELSE 3 END;
END $$;

-- A text's ranking features other than its terms. For the layout, see FEATURES and Flag in candidates.py.
CREATE OR REPLACE FUNCTION _text_traits(content text, speaker text, role text, said timestamptz, kind text) RETURNS bytea
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    -- The opening shows what sort of text it is, and bounds the cost.
    opening text COLLATE "C" := left(content, 2000);
    lowered text COLLATE "C" := lower(opening);
    day date := (said AT TIME ZONE 'UTC')::date;
    date_words text := lowered;
    days bytea := _days_referred_to(lowered, day);
BEGIN
    IF days = '\x7fff8000' THEN
        date_words := (_translated_dates(opening)).english;
        days := _days_referred_to(date_words, day);
    END IF;
    RETURN int8send(hashtextextended(content, 0)) || _speaker_terms(speaker) || days || int2send((
        (role IS NOT DISTINCT FROM 'user')::integer
        + 2 * (role IS NOT DISTINCT FROM 'assistant')::integer
        + 4 * (kind = 'chunk')::integer
        + 8 * (days <> '\x7fff8000' OR lowered ~ ('\m(?:ago|recently|just|other day|(?:19|20)[0-9][0-9]|january|february'
            '|march|april|june|july|august|september|october|november|december|(?:last|next) [a-z]+)\M'))::integer
        + 16 * (opening ~ '[?\uff1f\u061f]')::integer
        + 32 * (lowered ~ '\m(?:my|our|we|i)\M')::integer
        + 64 * (lowered ~ '[0-9]|\m(?:two|three|four|five|six|seven|eight|nine|ten|twice|second|third|dozen)\M')::integer
        + 128 * (opening ~ '[a-z] "?[A-Z][A-Za-z]')::integer
        + 256 * (lowered ~ '\m(?:since|(?:minute|hour|day|week|month|year)s|an? (?:hour|week|month|year))\M')::integer
        + 512 * (lowered ~ '\myour?\M')::integer
        + 1024 * (lowered ~ ('\m(?:i|we)(?:.ve)? (?:[a-z]+ )?'
            '(?:[a-z]{2,}ed|went|got|had|took|made|did|saw|met|bought|found|was|were|been|won|lost)\M'))::integer
        + 2048 * (right(content, 40) COLLATE "C" ~ '[?\uff1f\u061f][^A-Za-z]*$')::integer
        + CASE WHEN days = '\x7fff8000' THEN 0
            -- The last bit is the sign.
            ELSE (_day_move(date_words, days, day - 1) + 4 * _day_move(date_words, days, day + 1)) << 28 >> 16 END
    )::smallint);
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _unaccented, _words, _stem, _stems, _terms, _days_referred_to');
