"""Telling English from other languages. The texts are model-written."""

import pytest

from reticent.embeddings.language import is_foreign

FOREIGN = [
    "¿Tengo alguna alergia?",
    "tengo alergias",
    "La declaración de impuestos vence en junio",
    "Mi perro se llama Toby",
    "Ich bin allergisch gegen Erdnüsse",
    "Wo wohnt Anna?",
    "Die Steuererklärung ist fällig",
    "J'habite à Lyon",
    "Quel est mon plat préféré ?",
    "Eu moro em Lisboa",
    "Onde fica o escritório?",
    "Ho comprato una macchina nuova e la uso per lavoro",
    "Ik heb een nieuwe fiets",
    "Jestem uczulona na orzechy",
    "Fıstığa alerjim var ve süt içmiyorum",
    "Tôi bị dị ứng với đậu phộng",
    "Saya tinggal di Jakarta dengan keluarga",
    "Где я живу?",
    "Мы перешли на PostgreSQL и Redis",
    "我对花生过敏",
    "我们用Kubernetes部署了API/v2服务",
    "ピーナッツアレルギーがあります",
    "땅콩 알레르기가 있어요",
    "أنا أعيش في القاهرة",
    "मुझे मूंगफली से एलर्जी है",
]
ENGLISH = [
    "",
    "peanut allergy",
    "Sounds good! 🎉",
    "We had crème brûlée at the café, and it was très bon",
    "Flights to Los Angeles, Las Vegas and Rio de Janeiro",
    "José García met Zoë Müller in São Paulo",
    "de facto standard",
    "Die Hard sequel",
    "café menu",
    "José was in Lyon",
    "MIT license, UN report",
    "My colleague 王伟 is in Shanghai",
    "The word спасибо means thanks",
    "She said 'hasta la vista' and left",
    "α = 0.05, β = 0.2",
    "del rows[el]; un_sorted = se.fit(la, lo)",
    "```sh\nsu - deploy && du -sh /var && ls -la\n```",
    "see https://example.com/de/la/es/para",
    "Smith et al. 2020",
]


@pytest.mark.parametrize("text", FOREIGN)
def test_other_languages_are_recognised(text):
    assert is_foreign(text)


@pytest.mark.parametrize("text", ENGLISH)
def test_names_code_and_borrowed_words_are_english(text):
    assert not is_foreign(text)
