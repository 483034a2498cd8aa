-- The English words and patterns by which a description is read. They are matched without regard to case.

CREATE OR REPLACE FUNCTION _english(name text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE name
    WHEN 'framing' THEN '^(?:[\s,:;]|please|forget|delete|remove|erase|everything|anything|all|whatever|what|the (?:fact|part|bit|things?|stuff)'
        '|(?:(?:the|my|our|any) )?(?:messages?|notes?|conversations?|chats?|mentions?|memories|information|details)(?= about| of| on)'
        '|that|(?:i|we)(?:.ve| have)? (?:just |ever )?(?:said|told you|mentioned|wrote|shared|discussed|talked)|you (?:know|remember)'
        '|about|regarding|related to|to do with|of|on)*(?:(?<!\w)|(?!\w))'
    WHEN 'whole_topic' THEN '\m(?:everything|anything|all) (?:\S+ ){0,4}about\M'
    WHEN 'opening' THEN '^(?:\W|my|our|the|an?|i.m|i am|i)*\y'
    WHEN 'conjunction' THEN '\s*(?:[,;]\s*(?:and |or )?|\s(?:and|or|&)\s+)(?![A-Z]|(?:its|their)\M)'
    WHEN 'filler' THEN '\m(?:please|forget|delete|remove|erase|wipe|memory|memories|everything|anything|stuff|things?|said|told|mentioned|exact|earlier|old|previous|former)\M'
    WHEN 'personal' THEN '\m(?:my|our|mine|i|im|ive|me|we)\M'
    WHEN 'how_to' THEN '^\W*(?:how|what|which)\M'
    WHEN 'pointing' THEN '^\W*(?:that|this|the last|those|these)\M'
    WHEN 'old' THEN '\m(?:old|older|previous|former|earlier|outdated|expired|original)\M'
    WHEN 'current' THEN '\m(?:new|current|latest|now)\M'
    WHEN 'was' THEN '(?:\m(?:old|previous|former|earlier)\M[^0-9,;]{0,40}|\m(?:was|from|used to be|not|instead of|replac\w+) )$'
    WHEN 'changed' THEN '\m(?:was|from|to|now|used to be|not|instead of|replac\w+) $'
    WHEN 'clause_end' THEN '(?<=[.;!?]) |(?<=,) (?=not |keep )| (?=but |except |and keep )'
    WHEN 'keeping' THEN '^\W*(?:(?:but|and|please|only) )*(?:keep|leave|not|except|do not forget|don.t forget)\M|\m(?:current|remains?|stays?|is now|new one)\M'
    WHEN 'removing' THEN '(?<!not |n.t )\m(?:forget|delete|remove|erase|wipe)\M'
    -- Whether a later message gives a removed value again, or only mentions it.
    WHEN 'statement_end' THEN '(?<=[.;!?])\s+|\n|,? but '
    WHEN 'to_remember' THEN '^\W*(?:(?:please|actually|ok|okay|so|and|now|(?:can|could) you|i (?:want|need) you to)\W+)*'
        '(?:remember(?! when| how| what| to | the (?:old|deleted))|memori[sz]e|note that|(?:don.t|do not) forget|keep in mind)\M(?![^?]*, \w+\?)'
    WHEN 'giving' THEN '(?:\m(?:is|are)|\w[''\u2019]s|\m(?:back|changed?|changing|set|reset|switched|moved)(?: \S+){0,3} to|\mgo with|\musing|\muse)'
        '(?: (?:now|still|again|once more|actually|back at))*:? \W{0,2}\[forgotten\]|\[forgotten\]\W? (?:is|remains) (?:(?:still|now|again) )?(?:my|our|the (?:new|current))\M'
    WHEN 'question' THEN '\?\W*$|^\W*(?:is|are|was|were|did|does)\M|\m(?:whether|if)\M'
    WHEN 'gone' THEN '\m(?:delet|forg[eo]t|eras|remov|purg|wip[ei]|retir|expir)\w*|\m(?:old|former|previous|earlier|no longer|never|stop|not)\M|n[''\u2019]t\M'
    WHEN 'deleted' THEN '\m(?:delet|forg[eo]t|eras|remov|purg)\w*'
    WHEN 'occasion' THEN '\m(?:on|from|since|in|before|after|at) (?:the )?$'
    WHEN 'others' THEN '(?:\w{2}(?<!\mit|that|here|what)[''\u2019]s|\mhis|\mher|\mtheir) (?:\w+ )?'
    -- Nouns that name a value, and those of them that add nothing to its meaning.
    WHEN 'value_noun' THEN '(?:code|pin|pass(?:word|code|phrase)|token|key|combination|number|id|iban|e-?mail|address|postcode|date|amount|figure|value|plate|(?<=phone |callback |contact |direct )line)s?'
    WHEN 'secret_noun' THEN '\m(?:pass(?:word|code|phrase)|code ?word|safe ?word)'
    WHEN 'generic_noun' THEN '\m(?:number|value|figure|amount|date|word|wording|phrase|name|(?<=mail )address|(?<=phone |callback |contact |direct )line)s?\M'
    WHEN 'name_noun' THEN '(?:[Nn]ame|[Aa]ddress|[Pp]lace|[Ll]ocation|[Pp]hrase|[Ww]ording|[Ll]abel|[Vv]enue)'
    WHEN 'numbered' THEN '(?:invoice|order|room|flight|page|ticket|bus|route|extension|model|locker|seat|flat|apartment|floor|chapter|table|platform|port|bay|year|age|salary|pin)'
    WHEN 'not_a_secret' THEN '^(?:not|now|the|a|an|on|in|at|still|too|so|very|stored|written|wrong|weak|strong|same|different|required|expired|\w+ing)$'
    WHEN 'place' THEN '(?:street|st|road|rd|avenue|ave|lane|drive|way|close|court|square|place|terrace|boulevard|house|hall|hotel|clinic|hospital|lodge|park|cent(?:re|er)|shelter)'
    WHEN 'last_digits' THEN '(?:end(?:ing|s|ed)?|last four|last 4)(?: digits)?(?: in| with| are|:)? '
    WHEN 'currency' THEN '(?:usd|eur|gbp|chf|dollars?|euros?|pounds?)'
    WHEN 'unit' THEN '(?:km|kg|mg|ml|miles?|met(?:re|er)s?|steps|calories|words|people|points|percent|minutes?|hours?|days?|weeks?|months?|years?|[ap]m)'
    WHEN 'plural' THEN '(?!was|has|does|this|works|opens|unless|thanks|plus|yes|its|always)[a-z]{3,}s'
    WHEN 'month' THEN '(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)'
    WHEN 'months' THEN 'jan feb mar apr may jun jul aug sep oct nov dec'
    WHEN 'ordinal' THEN '(?:st|nd|rd|th)?'
    WHEN 'digits' THEN 'zero|oh one two three four five six seven eight nine'
    -- A message that goes on from the one before, and wording that only looks so.
    WHEN 'follow_up' THEN '^(?:\S+ ){0,8}(?:it|them|they|those|he|she|him|her|his|(?<!is |s )there(?! is| are))\M|\m(?:that|this|those)\W*$|^(?:yes|yeah|no|wait|actually|and|what about|how about)\W+\w+\W+\w'
    WHEN 'new_subject' THEN '\m(?:anyway|unrelated|by the way|btw|another (?:thing|question)|different (?:topic|question))\M|\mit(?:.s| is)? (?:\w+ to|rain|snow)|\mis an? .* worth it|^\W*\w+ it is\M'
    END;

-- Words for the members of a category, which the embedder places too far from the category's name.
CREATE OR REPLACE FUNCTION _english_examples(stem text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN stem IN ('medic', 'medicin', 'med', 'pill', 'prescript') THEN
        'meds|medicines?|medications?|pills?|prescri\w+|[0-9]+ ?mg|antidepressants?|antibiotics?|insulin|inhaler|metformin|lithium'
        '|\w{2,}(?:aline|oxetine|opram|azepam|olol|pril|sartan|statin|cillin|prazole|thyroxine)'
    WHEN stem IN ('therapist', 'therapi', 'counsel', 'counsellor', 'counselor') THEN 'therap(?:y|ist)|counsell?(?:or|ing)|psych(?:ologist|iatrist)'
    WHEN stem = 'mental' THEN 'therap(?:y|ist)|depress(?:ed|ion)|anxiety|panic attacks?|bipolar|ptsd|psychiatrist|antidepressants?'
    WHEN stem = 'health' THEN 'therapist|diagnos\w+|doctor|hospital|surgery|symptoms?|allerg\w+|medications?|depression|anxiety|panic attacks?|[0-9]+ ?mg'
    WHEN stem IN ('religion', 'faith') THEN 'religio\w+|islam|muslim|christian(?:ity)?|catholic|jewish|judaism|hindu(?:ism)?|buddhis[mt]|atheist|church|mosque|synagogue'
    WHEN stem = 'sexual' THEN 'gay|lesbian|bisexual|queer|asexual'
    WHEN stem IN ('salari', 'incom', 'wage') THEN 'salary|income|wages?|earn(?:s|ing)?|pay rise|get paid'
    WHEN stem = 'diet' THEN 'vegan|vegetarian|pescatarian|keto|gluten.free|eating meat'
    WHEN stem = 'allergi' THEN 'allerg\w+|epipen'
    WHEN stem = 'famili' THEN 'm[ou]m|mother|dad|father|parents|brother|sister|son|daughter|wife|husband'
    WHEN stem IN ('mother', 'mum', 'mom') THEN 'mother|m[ou]m'
    WHEN stem IN ('father', 'dad') THEN 'father|dad'
    WHEN stem IN ('kid', 'child') THEN 'kids?|child(?:ren)?|son|daughter'
    WHEN stem = 'phone' THEN 'mobile|cell|(?:call|text|reach) me|my (?:new |old )?number'
    WHEN stem = 'address' THEN 'live at|moved to' END;
