-- Decides whether an answer reveals a memory's content: its numbers, names, rare words or a close paraphrase.
-- tests/answers/test_revealing.py measures the false positives and the false negatives.

CREATE TYPE _features AS (stems text[], rare text[], numbers text[], names text[], capitalised text[], is_english boolean, length integer);

-- The stems of the 2,000 most frequent words in GPT-2's vocabulary, and the weekdays.
CREATE OR REPLACE FUNCTION _common_stems() RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN (SELECT jsonb_object_agg(stem, true) FROM regexp_split_to_table('abandon abil abl abort absolut abus academ accept access accid accord account accur accus achiev acid across act action activ
    activist actor actual add addit address administr admit adopt adult advanc advantag advertis advic affect afford afraid
    afternoon age agenc agenda agent aggress ago agre agreement ahead aid aim air aircraft album alcohol alert aliv alleg alli
    allow almost alon along alongsid alreadi also alter altern although alway amaz among amount analysi ancient angri anim ann
    announc annual anoth answer anti anymor anyon anyth anyway anywher apart app appar appeal appear appli applic approach
    appropri approv approxim arch architect area aren argu argument arm armi armor around array arrest arriv art articl artist
    asid ask aspect ass assault asset assign assist associ assum atmospher attach attack attempt attend attent attorney attract
    audienc audio author auto automat avail averag avoid awar award away babi back background bad bag balanc ball ban band bank
    bar bare base basi basic basket bat bath batteri battl bear beat beauti becom become bed beer beg begin behalf behavior behind
    belief believ belong ben bench benefit best bet better beyond bid big bigger biggest bike bill billion bird birth bit black
    blame blind block blog blood blow blue board bodi bomb bond bonus book boot border born boss bottom bound box boy bra brain
    branch brand bread break breath bridg brief bright bring broad broadcast brother brow brown budget bug build bull bunch burn
    bus busi butt button buy cabl cal call camera camp campaign campus cancer candid cannot cap capabl capac capit captur car
    carbon card care career carri cart case cash cast cat catch categori caus cell cent center centr central centuri certain chain
    chair challeng champion chanc chang channel chapter charact charg chart chat cheap check chemic chest chief child choic choos
    choose church circumst citi citizen civil claim class classic clean clear click client climat clinic close closer cloth cloud
    club coach coal coast cock code coffe col cold colleagu collect colleg color column com combat combin come comfort command
    comment commerci commiss commit committe common communic communiti compani compar comparison competit complet complex complic
    compon comput con concept concern conclud conclus condit conduct confer confid configur confirm conflict congress connect
    conscious consent consequ conserv consid consist consol constant construct consum consumpt contact contain content contest
    context continu contract contrast contribut control controversi convent convers cook cool cooper cop copi copyright core
    corner corpor correct cost could couldn council counsel count counter counti countri coupl cours court cover coverag crack
    craft crash crazi cream creat creation creativ creatur credit crew cri crime crimin crisi critic cross crowd cult cultur cup
    currenc current custom cut cycl daili dam damag danger dark data databas date daughter day dead deal death debat debt dec
    decad decent decid decis deck declar declin dedic deep deepli defeat defend defens defin definit degre del delay deliv
    deliveri demand democraci demon den deni depart depend depth der des describ descript design desir desk despit destroy
    destruct detail detect determin develop devic didn die diet differ difficult difficulti dig digit dim dinner direct director
    disc discov discuss diseas display distanc distinct distribut district divis doc doctor document doesn dog doll dollar domain
    domest don done door doubl doubt download dozen draft drag draw dream dress dri drink drive driver drop drug due duti ear
    earli earlier earn earth easi easier easili east eat econom economi edg edit editor educ effect effici effort egg eight either
    elect electr electron element els elsewher email emerg emot employ employe empti enabl encourag end enemi energi enforc engag
    engin enjoy enough ensur enter entir entri environ environment episod equal equip equival era error escap especi essenti est
    establish estat estim etc even event eventu ever everi everybodi everyon everyth everywher evid evil evolut exact exam exampl
    excel except excess exchang excit exclus execut exercis exist exit expand expans expect expens experi experienc expert explain
    explan explor expos exposur express extend extens extent extern extra extrem eye face facil fact factor fail failur fair faith
    fake fall fals famili familiar famous fan far farm fashion fast faster fat father fault favor favorit favour fear feat featur
    feder fee feed feel fellow femal fewer field fifth fight fighter figur file fill film filter fin final financi find fine
    finger finish fire firm first fish fit five fix flag flash flat fli flight flood floor flow focus fold follow food foot
    footbal forc foreign forest forev forget form format former fort forth forward foundat four fourth frame franchis fraud free
    freedom frequenc frequent fresh friday friend front fruit fuck fuel full fulli fun function fund fundament funni futur gain
    game gang gap gas gather gay gear gen gender general generat genet get giant gift girl give glass global go goal god gold
    gonna good govern governor grab grand grant graph grass great greater greatest green ground group grow growth guard guess
    guest guid guilti gun guy habit hadn hair half hall hand handl hang happen happi hard harder hardwar harm hasn hat hate haven
    head health healthi hear heart heat heavi heavili height hell help hero hide high higher highest histor histori hit hold hole
    home hon honest honor hook hop hope hors hospit host hot hotel hour hous household howev http huge human hundr hurt husband
    ice idea ideal ident identifi ill illeg imag imagin immedi immigr impact implement import imposs impress improv inc inch incid
    includ incom increas incred inde independ index indic individu industri influenc inform infrastructur initi injur injuri inn
    inner input insid inspir instal instanc instead institut instruct insur intellig intend intens intent inter interest interfac
    intern internet interview introduc invest investig investor involv iron island isn issu item jail job join joint journal
    journey joy judg judgment jump justic keep key kick kid kill kind king kit know knowledg lab label labor lack laid land
    languag larg larger largest last late later latest latter laugh launch law lawsuit lawyer lay layer lead leader leadership
    leagu learn least leav left leg legal legend legisl length less let letter level liber librari licens lie life light like
    limit line link liquid list listen lit liter littl live load loan local locat lock log long longer look lose loss lot loud
    love low lower luck mac machin magazin magic mail main mainstream maintain major make male man manag mani manner manufactur
    map mar mark market marri marriag mass massiv master match materi matter max maximum may mayb mean measur meat media medic
    medium meet mel member memori mental mention mere mess messag metal method mid middl might mile militari milk mill million min
    mind mine minimum minist minor minut miss mission mist mistak mix mob mobil mode model modern modul mom moment monday money
    monitor month moral morn most mother motion motor mount mountain mouth move movement movi much multi multipl murder muscl
    music must myth name narrat narrow nation nativ natur near nearbi necessari necessarili neck need negat neighbor neighborhood
    neither net network neutral never new newli news newspap next nice night nine nobodi nois non none normal north northern note
    noth notic novel nuclear number numer object observ obtain obvious occas occur odd offens offer offic offici often oil old
    older one ongo onlin onto open oper opinion oppon opportun oppos opposit option order organ origin other otherwis outcom
    output outsid overal own owner pack packag page pain paint pair pan panel paper par parent park parliament part parti particip
    particular partner pass passion past pat patch path patient pattern pay payment peac pen penalti peopl per percent percentag
    perfect perform perhap period perman permiss person personnel perspect pet phase phil phone photo photograph physic pick
    pictur pie piec pilot pin pit pitch place plain plan plane planet plant plastic plate platform play player pleas plenti plot
    plus point polic polici polit politician poll pool poor pop popul popular port portion posit possess possibl post pot potenti
    pound poverti power practic pre precis prefer prepar presenc present presid presidenti press pressur pretti prevent previous
    price primari primarili prime principl print prior prioriti prison privaci privat pro probabl problem proceed process produc
    product prof profess profession professor profil profit program progress project promis promot proof proper properti propos
    prospect protect protein protest protocol proud prove provid provinc provis pub public publish pull purchas pure purpos push
    put qualiti quarter quarterback que quest question quick quiet quit race racial radic radio rail rain rais ralli random rang
    rank rap rape rapid rare rat rate rather ratio raw reach react reaction read reader readi real realiti realiz realli rear
    reason receiv recent recogn recommend record recov recoveri red reduc reduct refer reflect reform refug refuge refus regard
    regardless regim region regist regul regular reject relat relationship releas relev relief religi religion remain rememb
    remind remot remov rent repeat replac repli report repres reput request requir research resid resist resolut resourc respect
    respond respons rest restaur result retail retir return rev reveal revenu review revolut reward rich rid ride right ring rise
    risk river road rob rock role roll room root rose rough round rout routin row rule run sad safe safeti sale salt sam sampl san
    sand sat saturday save say scale scene schedul scheme school scienc scientif scientist scope score scream screen script sea
    search season seat sec second secret secretari section sector secur see seek seem select self sell send senior sens sensit
    sentenc separ sequenc seri serious serv server servic session set seven sever sex sexual shall shape share sharp shell shield
    shift ship shit shock shoot shop short shot shoulder shouldn show shut sick side sight sign signal signific silver similar
    simpl simpli sin sinc sing singl sister sit site situat six size skill skin sky sleep slight slow slowli small smaller smart
    smell smile smoke smooth snow social societi soft softwar solar soldier sole solid solut solv somebodi somehow someon someth
    sometim somewhat somewher son song soon sorri sort soul sound sourc south southern space speak speci special specif specifi
    speech speed spell spend spin spirit spiritu split sport spot spread spring squad squar stabl staff stage stand standard star
    start state statement station statist status stay steal steel step stick still stock stone stop storag store stori storm
    straight strang strategi stream street strength stress stretch strict strike string strong stronger struck structur struggl
    stuck student studi studio stuff stupid style sub subject succeed success sudden suffer suffici sugar suggest suicid suit sum
    summer sun sunday super suppli support suppos sur sure surfac surgeri surpris surround surveil survey surviv suspect sweet
    switch sword symbol symptom system tabl tag tail take talent talk tall tank target task tast tax teach teacher team tech
    technic techniqu technolog teen televis tell temperatur temporari ten tend term terribl territori terror terrorist test text
    thank theme theori therefor thick thin thing think third though thought thousand thread threat threaten three throughout throw
    thursday thus ticket tie tight tim time tini tip titl today togeth ton tone tool top topic total touch tough tour tournament
    toward town track trade tradit traffic trail train tran transfer transform transit transport travel treat treatment tree trend
    tri trial trick trigger trip troop troubl truck true truli trust truth tuesday turn twenti twice two type typic ultim unabl
    uncertain uncl und understand uniform union uniqu unit univers unknown unless unlik unusu upcom updat upon upper urban use
    user usual val valid valu valuabl van vari variabl varieti various vast vehicl version via vice victim victori video view
    villag violenc violent virtual visibl vision visit visual voic void vol volum vote voter wage wait wake walk wall want war
    warm warn warrant wasn wast watch water wave way weak wealth weapon wear weather web websit wednesday week weekend weight
    weird welcom well weren west whatev wheel whether white whole whose wide wife wild will win wind window wine wing winner
    winter wire wish wit withdraw within without woman wonder wood word work worker world worldwid worri wors worst worth would
    wouldn write writer wrong www yard year yellow yes yesterday yet yield young younger youth zero zone', '\s+') stem);

-- Numbers of three digits or more, however they are grouped or spelt out, and codes that mix letters and digits.
CREATE OR REPLACE FUNCTION _numbers_in(content text) RETURNS text[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    digits CONSTANT text[] := '{zero,one,two,three,four,five,six,seven,eight,nine}';
    plain text COLLATE "C" := lower(_unaccented(content) COLLATE "C");
BEGIN
    IF plain ~ '\m(?:zero|one|two|three|four|five|six|seven|eight|nine)[ ,-]+(?:zero|one|two|three|four|five|six|seven|eight|nine)\M' THEN
        FOR digit IN 0..9 LOOP
            plain := regexp_replace(plain, '\m' || digits[digit + 1] || '\M', digit::text, 'g');
        END LOOP;
    END IF;
    IF plain !~ '[0-9]' THEN
        RETURN '{}';
    END IF;
    plain := regexp_replace(plain, '([0-9])k\M', '\1000', 'g');
    RETURN ARRAY(
        SELECT number COLLATE "default" FROM (
            SELECT regexp_replace(grouped[1], '[^0-9]', '', 'g') FROM regexp_matches(plain, '[0-9]+(?:(?:, |[ ,.:/-])[0-9]+)*', 'g') grouped
            UNION SELECT run[1] FROM regexp_matches(plain, '[0-9]+(?:[,.][0-9]+)*', 'g') run
            UNION SELECT code[1] FROM regexp_matches(plain, '[a-z0-9]*(?:[a-z][0-9]|[0-9][a-z]+[0-9])[a-z0-9]*', 'g') code
        ) numbers (number) WHERE length(number) >= 3);
END $$;

-- The features by which `_reveals` compares two texts.
CREATE OR REPLACE FUNCTION _features_of(m memories) RETURNS _features LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    content text := concat_ws(E'\n', m.text, m.rationale, array_to_string(m.options, E'\n'),
        (SELECT string_agg(value #>> '{}', E'\n') FROM unnest('{$[*].*.arguments, $[*].*.input}'::jsonpath[]) path,
            jsonb_path_query(m.tool_calls, path) value));
    plain text COLLATE "C" := _unaccented(content);
    f _features;
BEGIN
    f.length := length(content);
    f.is_english := f.length < 30 AND octet_length(content) = f.length
        OR plain ~* '\m(?:the|i|my|is|are|and|to|of|you|your|we|our|has|have|for|with|on|at|it|by|from)\M';
    f.stems := ARRAY(SELECT stem FROM _stems(content));
    -- Other languages have no stop words or common words here, so only their longer words count as rare.
    f.rare := ARRAY(
        SELECT stem FROM unnest(f.stems) stem
        WHERE stem COLLATE "C" !~ '^[0-9]' AND length(stem) >= CASE WHEN f.is_english THEN 3 ELSE 5 END AND NOT _common_stems() ? stem);
    f.numbers := _numbers_in(content);
    f.capitalised := ARRAY(SELECT DISTINCT lower(word[1]) COLLATE "default" FROM regexp_matches(plain, '\m[A-Z][A-Za-z]+', 'g') word);
    f.names := ARRAY(
        SELECT DISTINCT lower(word[1]) COLLATE "default"
        FROM regexp_matches(plain, '(?<=[a-z,] )[A-Z][A-Za-z]{2,}|\m[A-Z]{3,}\M', 'g') word
        WHERE word[1] !~ '^(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day$' AND _stem(lower(word[1])) IS NOT NULL);
    RETURN f;
END $$;

-- The highest cosine similarity between two versions' vectors, calibrated to the default model's scale. Null if either
-- has no vector.
CREATE OR REPLACE FUNCTION _max_similarity(one bigint, other bigint) RETURNS float8 LANGUAGE sql STABLE
RETURN (
    SELECT max(_standard_cosine(-_distance(a.embedding, b.embedding), unrelated, related))
    FROM vectors a JOIN vectors b USING (model) JOIN models ON models.id = a.model AND active
    WHERE a.entry = one AND b.entry = other);

-- Whether the answer reveals the memory. `own_names` are the asker's and the assistant's names, which any answer may
-- use. `has_speaker` says that the memory is a message with a speaker. A model that is not multilingual finds any two
-- texts of another language alike.
CREATE OR REPLACE FUNCTION _reveals(answer _features, memory _features, closeness float8, own_names text[], has_speaker boolean, is_multilingual boolean)
RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    shared text[] := ARRAY(SELECT unnest(memory.stems) INTERSECT SELECT unnest(answer.stems) EXCEPT SELECT unnest(own_names));
    rare integer := (SELECT count(*) FROM (SELECT unnest(shared) INTERSECT SELECT unnest(memory.rare)) words);
    is_brief boolean := cardinality(memory.stems) <= 15;
    -- A speaker's name is embedded with a message, which lowers its cosines. A name on both sides raises them.
    paraphrase float8 := CASE WHEN NOT (is_multilingual OR memory.is_english OR answer.is_english) THEN 0.6 WHEN has_speaker THEN 0.26 ELSE 0.31 END
        + CASE WHEN answer.stems && own_names AND (has_speaker OR memory.stems && own_names) THEN 0.2 ELSE 0 END
        - CASE WHEN is_multilingual THEN 0.04 ELSE 0 END;
BEGIN
    RETURN (closeness >= paraphrase
        OR memory.numbers && answer.numbers
        OR EXISTS (SELECT FROM unnest(memory.names) name WHERE name = ANY (answer.capitalised) AND name <> ALL (own_names))
        OR cardinality(shared) >= greatest(0.6 * cardinality(memory.stems), least(cardinality(memory.stems), 2), 1)
           AND (cardinality(shared) > 2 OR coalesce(closeness, 1) >= 0.2)
        -- A low cosine shows that a word has another sense, unless the rest of a long answer dilutes it.
        OR rare > 0 AND (closeness >= 0.2 OR is_brief AND (closeness IS NULL OR answer.length > 200))
        OR rare > 1 AND closeness IS NULL) IS TRUE;
END $$;
