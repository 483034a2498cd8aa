-- Date words in Spanish, German, French, Portuguese, Russian and Chinese. They are put into English, which the readers
-- of stored texts (_days_referred_to) and of queries (periods.py) both know.

-- From each word or phrase, lowercased and without accents, to English. "-" is skipped, and "x" is not a date word.
CREATE OR REPLACE FUNCTION _date_lexicon() RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN (SELECT jsonb_object_agg(word, split_part(line, ': ', 1)) FROM regexp_split_to_table(
   'yesterday: ayer,anoche,gestern,gestern morgen,hier,ontem,вчера,昨天,昨日,昨晚
    2 day ago: anteayer,antier,antes de ayer,vorgestern,avant-hier,anteontem,позавчера,前天
    today: hoy,esta manana,esta noche,esta tarde,heute,heute morgen,aujourd,ce matin,ce soir,hoje,esta manha,esta noite,сегодня,今天,今日,今晚
    tomorrow: manana,morgen,demain,amanha,завтра,明天,明日
    x: la manana,cada manana,una manana,pasado manana,guten morgen,am morgen,jeden morgen,apres-demain,depois de amanha,一起,晚上,早上,马上,以上,一下,目前
    -: de,del,el,la,le,l,du,do,da,o,los,las,les,os,er,st,nd,rd,th,den,der,dem,go,го,个,日,号
    in: en,em,no,na,im,in,am,durante,pendant,в,во,на,在
    back: hace,vor,il y a,ha,faz
    ago: atras,назад,前,以前,之前
    last: pasado,pasada,ultimos,ultimas,passado,passada,ultimo,ultima,dernier,derniere,derniers,dernieres,passee,上
    last: letzte,letzten,letztes,letztem,letzter,vergangene,vergangenen,vergangenes,vorige,vorigen,voriges
    last: прошлыи,прошлои,прошлом,прошлую,прошлое,прошлых,прошлые,прошлым,последние,最近,过去
    next: proximo,proxima,que viene,que vem,prochain,prochaine,nachste,nachsten,nachstes,kommende,kommenden,kommendes,下
    next: следующии,следующеи,следующем,следующую,следующее,следующих,следующие
    this: este,esta,neste,nesta,ce,cet,cette,diese,diesen,dieses,diesem,dieser,этот,этои,этом,эту,эти,этих,这,本
    day: dia,dias,tag,tage,tagen,jour,jours,день,дня,днеи,天
    week: semana,semanas,woche,wochen,semaine,semaines,неделя,неделю,неделе,недели,недель,周,星期,礼拜
    month: mes,meses,monat,monate,monaten,mois,месяц,месяца,месяце,месяцев,月
    year: ano,anos,jahr,jahre,jahren,an,ans,annee,annees,год,года,году,лет,年
    last year: 去年
    this year: 今年
    next year: 明年
    weekend: fin de semana,finde,fim de semana,final de semana,wochenende,week-end,weekend,выходные,выходных,周末
    monday: lunes,montag,lundi,segunda-feira,понедельник,周一,星期一
    tuesday: martes,dienstag,mardi,terca-feira,terca,вторник,周二,星期二
    wednesday: miercoles,mittwoch,mercredi,quarta-feira,среду,周三,星期三
    thursday: jueves,donnerstag,jeudi,quinta-feira,четверг,周四,星期四
    friday: viernes,freitag,vendredi,sexta-feira,пятницу,пятница,周五,星期五
    saturday: sabado,samstag,samedi,субботу,суббота,周六,星期六
    sunday: domingo,sonntag,dimanche,воскресенье,周日,星期日,星期天
    january: enero,januar,janvier,janeiro,январь,января,январе,1月,一月
    february: febrero,februar,fevrier,fevereiro,февраль,февраля,феврале,2月,二月
    march: marzo,marz,mars,em marco,de marco,март,марта,марте,3月,三月
    april: abril,april,avril,апрель,апреля,апреле,4月,四月
    may: mayo,mai,maio,маи,мая,мае,5月,五月
    june: junio,juni,juin,junho,июнь,июня,июне,6月,六月
    july: julio,juli,juillet,julho,июль,июля,июле,7月,七月
    august: agosto,august,aout,август,августа,августе,8月,八月
    september: septiembre,september,septembre,setembro,сентябрь,сентября,сентябре,9月,九月
    october: octubre,oktober,octobre,outubro,октябрь,октября,октябре,10月,十月
    november: noviembre,november,novembre,novembro,ноябрь,ноября,ноябре,11月,十一月
    december: diciembre,dezember,decembre,dezembro,декабрь,декабря,декабре,12月,十二月
    x: rio de janeiro
    spring: primavera,fruhling,printemps
    summer: verano,sommer,ete,verao
    autumn: otono,herbst,automne,outono
    winter: invierno,winter,hiver,inverno
    in spring: веснои,春天
    in summer: летом,夏天
    in autumn: осенью,秋天
    in winter: зимои,冬天
    early: principios,anfang,debut,inicio,начале
    mid: mediados,mitte,mi-,meados,середине
    late: finales,ende,fin,fim,final,конце
    few: unos,unas,varios,varias,algunos,algunas,einigen,ein paar,quelques,alguns,algumas,uns,несколько,几
    1: un,una,einem,einer,une,um,uma,один,одну,一
    2: dos,un par,zwei,deux,dois,duas,два,две,пару,两,二
    3: tres,drei,trois,три,三
    4: cuatro,vier,quatre,quatro,четыре,四
    5: cinco,funf,cinq,пять,五
    6: seis,sechs,six,шесть,六
    7: siete,sieben,sept,sete,семь,七
    8: ocho,acht,huit,oito,восемь,八
    9: nueve,neun,neuf,nove,девять,九
    10: diez,zehn,dix,dez,десять,十', '\n\s*') line, regexp_split_to_table(split_part(line, ': ', 2), ',') word);

-- Matches one token. The longest alternative wins, so a phrase goes before its words.
CREATE OR REPLACE FUNCTION _date_token() RETURNS text LANGUAGE sql IMMUTABLE
RETURN (SELECT '[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]+|[a-z\u0430-\u044f]+|[\u3400-\u9fff;]|'
            || string_agg(word || CASE WHEN word COLLATE "C" ~ '[a-z]$' THEN '\M' ELSE '' END, '|')
        FROM jsonb_object_keys(_date_lexicon()) word WHERE word COLLATE "C" ~ '[ -]|.[\u3400-\u9fff]');

-- Matches a sign that the text is not English. Without one, Mars and Domingo are names.
CREATE OR REPLACE FUNCTION _date_hint() RETURNS text LANGUAGE sql IMMUTABLE
RETURN (SELECT '[\u00c0-\u04ff\u3400-\u9fff]|\m(?:de|del|el|en|em|que?|les?|je|ich|im|der|wir|war|' || string_agg(word, '|') || ')\M'
        FROM jsonb_each_text(_date_lexicon()) lexicon (word, meaning)
        WHERE meaning ~ '^(?:[a-z]*day|2 day ago|tomorrow|week(?:end)?|month|year|last)$' AND word COLLATE "C" ~ '^[a-z]'
          AND word NOT IN ('an', 'ans', 'dia', 'mes', 'tag', 'weekend', 'week-end', 'domingo', 'ultima'));

-- Returns the text's date words in English, with "x" for what stands between them, and the words as they were. Both
-- are null if it has none.
CREATE OR REPLACE FUNCTION _translated_dates(content text, OUT english text, OUT original text) LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    units CONSTANT text := 'day|week|month|year';
    weekdays CONSTANT text := '(?:mon|tues|wednes|thurs|fri|satur|sun)day|weekend';
    months CONSTANT text := 'january|february|march|april|may|june|july|august|september|october|november|december';
    plain text COLLATE "C" := left(content, 2000);
BEGIN
    IF _has_english_words(plain) OR plain !~* _date_hint() THEN
        RETURN;
    END IF;
    plain := regexp_replace(lower(_unaccented(plain) COLLATE _folding) COLLATE "C", '\m([0-3][0-9])[./]([01][0-9])[./]([0-9]{4})\M', '\3-\2-\1', 'g');
    -- In German and Dutch, "hier" is "here".
    IF plain ~ '\m(?:ich|ist|sind|wir|das|die|der|und|nicht|ein|eine|wer|was|wie|wo|bin|bitte|mein|meine|ik|het|een|is)\M' THEN
        plain := replace(plain, 'hier', 'x');
    END IF;
    SELECT string_agg(coalesce(meaning, CASE WHEN token[1] < ':' AND token[1] >= '0' THEN token[1] ELSE 'x' END), ' ' ORDER BY place)
               FILTER (WHERE meaning IS DISTINCT FROM '-'),
           string_agg(token[1], ' ') FILTER (WHERE meaning NOT IN ('x', 'in'))
    INTO english, original
    FROM regexp_matches(plain, _date_token(), 'g') WITH ORDINALITY tokens (token, place), LATERAL (SELECT _date_lexicon() ->> token[1]) known (meaning);

    english := regexp_replace(english, '(?<!last |next |this )\m(' || units || '|' || weekdays || '|spring|summer|autumn|winter|[0-9]+) (last|next)\M', '\2 \1', 'g');
    english := regexp_replace(english, 'back ([0-9]+|few) (' || units || ')', '\1 \2 ago', 'g');
    english := regexp_replace(english, '(?<![0-9] |few )\m(' || units || ') ago', '1 \1 ago', 'g');
    english := regexp_replace(english, '([0-9]{4}) year (' || months || ')( [0-9]{1,2}\M)?', '\2\3 \1', 'g');
    english := regexp_replace(english, '(?<![a-z]{3} )([0-9]{4}) year|(?<![0-9] |early |mid |late )\m(' || months || ')', 'in \1\2', 'g');
    english := regexp_replace(english, '(?<!last |next |this )\m(' || weekdays || ')', 'on \1', 'g');
    IF english !~ ('yesterday|today|tomorrow|[dwmy][a-z]+ ago|(?:last|next|this|on) (?:[0-9]+ |few )?[dwmytfsa][a-z]{2}|in (?:[0-9]{4}|[swa][a-z]{5})|[0-9]-|' || months) THEN
        english := NULL;
        original := NULL;
    END IF;
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _date_lexicon, _date_token, _date_hint, _translated_dates');
