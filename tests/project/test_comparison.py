"""The measures of the comparison with peers. The peers themselves run only in the benchmark."""

from xml.etree import ElementTree

from benchmarks import chart, versus
from benchmarks.peers import variables_of
from reticent.evaluation.cases import Case
from reticent.providers.o200k import O200kBase

SAID = {"at": "2023-05-08T13:56:00Z", "speaker": "Ana"}
MESSAGES = [
    {"id": "m1", "text": "I moved to Porto.", **SAID},
    {"id": "m2", "text": "My flat there looks out on the river and its six bridges.", **SAID},
    {"id": "m3", "text": "Porto"},
]


def case(*texts, evidence=("m1", "m2")):
    return Case(messages=MESSAGES, questions=[{"text": text, "evidence": evidence} for text in texts])


def asked(text="Where does Ana live?", **labels):
    return versus.choose_questions([case(text, **labels)])[0]


def figures(evidence, recall_ms, **calls):
    times = {call: {"median_ms": ms} for call, ms in {"recall": recall_ms, **calls}.items()}
    return {"evidence_in_prompt": evidence, "recall_at_10": 0.5, "prompt_tokens": 1600, **times}


def test_peers_prompt_has_whole_hits_in_order_until_the_budget_is_full():
    first = "[2023-05-08] Ana: My flat there looks out on the river and its six bridges.\n"
    both = first + "[2023-05-08] Ana: I moved to Porto.\n"
    budget = O200kBase().count(both)
    assert asked().fill_prompt(["m2", "m1", "m3"], budget) == both
    assert asked().fill_prompt(["m2", "m1"], budget - 1) == first


def test_evidence_counts_only_when_its_whole_text_is_in_the_prompt():
    assert asked().share_in("Ana: i moved to porto\nAna: My flat there looks out ...") == 0.5


def test_question_is_not_its_own_evidence():
    question = asked("Does Ana like Porto?", evidence=["m3"])
    assert question.share_in("No memories.\nDoes Ana like Porto?") == 0
    assert question.share_in("Porto\nDoes Ana like Porto?") == 1


def test_repeated_question_is_asked_once():
    chosen = versus.choose_questions([case("Where?", "When?"), case("Where?")], 50)
    assert sorted(one.question.text for one in chosen) == ["When?", "Where?"]


def test_sample_is_spread_over_the_cases():
    chosen = versus.choose_questions([case("A?", "B?"), case("C?", "D?")], 2)
    assert [(one.user, one.question.text) for one in chosen] == [("user0", "A?"), ("user1", "C?")]


def test_ratios_cover_only_the_systems_that_ran():
    ran = {"reticent": figures(0.9, 4, context=6, write=9), "langgraph": figures(0.6, 8, write=12)}
    assert versus.ratios(ran) == {
        "recall_to_langgraph": 0.5,
        "context_to_recall": 1.5,
        "write_to_langgraph": 0.75,
    }


def test_chart_leads_with_the_evidence_in_the_prompt():
    drawn = ElementTree.fromstring(chart.svg({"reticent": figures(0.9, 4), "mem0": figures(0.6, 8)}))
    texts = [element.text for element in drawn.findall("{*}text")]
    assert texts[:3] == ["Reticent", "mem0", "Evidence in the prompt"]
    assert texts[4:6] == ["0.90", "0.60"]


def test_users_own_hindsight_settings_do_not_reach_the_peer(monkeypatch):
    monkeypatch.setenv("HINDSIGHT_API_RETAIN_LLM_PROVIDER", "openai")
    variables = variables_of("hindsight")
    assert "HINDSIGHT_API_RETAIN_LLM_PROVIDER" not in variables
    assert variables["HINDSIGHT_API_LLM_PROVIDER"] == "none"
