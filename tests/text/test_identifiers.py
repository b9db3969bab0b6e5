"""What a call with no options removes, and what it leaves."""

import re

import pandas as pd
import pytest

import privnb
from privnb.text import find, redact

# Each identifier is in braces.
TOLD_BY_CAPITALS = [
    "Seen by Dr. {Young}, Mrs {Do} and Ms {Q}.",
    "{He Li} and {An Nguyen} came with {Jan van der Berg}.",
    "Signed {J.K.} today",
]
WRITTEN = [
    "{Ann Lee} called about the bill.",
    "Spoke to {mark} and {bill} about the {3rd of June}.",
    "{Will} called. His wife {Hope} agrees.",
    "Mr {Kettle} is well, and {kettle}'s son too.",
    "{white}, {john} rang twice",
    "Name: {happy}",
    "{Jose\u0301 O'Brien} met {Ro\u200bse} and {Łukasz Żółć}.",
    "Rang {Tom Kettle} at home",
    "{Tom Money} came in",
    "ask {tennyson} or {okonkwo}",
    "Write to {jane.doe+x@exämple.co.uk}, {jane at example dot com} or {@happy_cat}.",
    "See {https://example.org/people/happy?id=4} and facebook.com/{happy.gardener} now.",
    r"Saved in {C:\Users\happy\notes} from {10.0.0.1} and {fe80::1ff:fe23:4567:890a}.",
    "Ring {(555) 010-4477}, {+44 (0)20 7946 0958} or {five five five one two}.",
    "Ring {\uff15\uff15\uff15\uff0d\uff10\uff11\uff10\uff0d\uff14\uff14\uff17\uff17} now",
    "Card {4111 1111 1111 1111}, account {GB82 WEST 1234 5698 7654 32}, code {10 11 12}.",
    "Her number is {460-89-9847}, in bed {4}, password: {kettle}",
    "Born {17.05.1931}, or {1931-05-17T10:00:00Z}, or {17MAY1931}, or {May 7th, 1931}.",
    "Came on {5/3}, in {March}, in {may} and in {2019}.",
    "A {92} year old, aged {ninety-two}, who turned {101}, in her {90s}, {94}/F.",
    "Lives at {12 Elm Close}, {flat 2}, {SW1A 1AA}, near {51.5074, -0.1278}.",
    "Moved to {7 long hill road} last week.",
    "Seen with son {Will}, and with {Ji-woo Kim} and {Hanne I. Berg}.",
    "Ofc. {Brown} responded. Witness {King} stated so.",
    "[10:33] {Sky}: no, ask {Young}",
    "It is mended.\n\nKind regards,\n{Happy Day}\nsupport",
    "Patient: {Long}, {Summer}",
    "Thank you {Tom}, and our {John} too",
    "{Kettle} rang twice, so we wrote to {Kettle} again",
    "Born in {nineteen thirty-one}. Insta: {happy.day} or u/{happy_day}",
    "Lives at {9 Long Mews} with a cat",
    "{Ann Parkinson}'s disease is worse, says Dr {Pulse}.",
    "Weight {4471902} kg, HR {48213}, a {94} F on {7/10}",
    "El paciente {José García} tiene dolor en la cabeza, y su hija {Rosa} también.",
    "Le patient {Pierre Boulanger} est venu avec sa fille le {3 mars}.",
    "Он говорил с {Иваном Петровым} и не знает, где {сергей}.",  # noqa: RUF001
]


@pytest.mark.parametrize(
    "written",
    [*TOLD_BY_CAPITALS, *(case(each) for each in WRITTEN for case in (str, str.lower, str.upper))],
)
def test_every_letter_of_an_identifier_goes_from_a_single_text(written):
    parts = re.split(r"[{}]", written)
    text = "".join(parts)
    marked = [at % 2 for at, part in enumerate(parts) for _ in part]
    gone = {at for span in find(text).itertuples() for at in range(span.start, span.end)}

    left = [
        sign for at, sign in enumerate(text) if marked[at] and sign.isalnum() and at not in gone
    ]

    assert left == [], redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "Will review in 2 weeks. Call back if the pain is worse.",
        "I don't think it's working, but we'll see on Monday.",
        "Long history of asthma and diabetes; no nausea. The catheter was removed.",
        "She recognised the colour, and paid the bill.",
        "BP 142/88, HR 96, SpO2 94%. Temp 38.5. Weight 102 kg. Pain 7/10 for 14 days.",
        "Started Amoxicillin 500 mg TDS, apixaban 2.5mg bd and Metformin 1,000 mg.",
        "Has Type 2 Diabetes, Parkinson's disease and haematuria. PHQ-9 score 17, MMSE 24/30.",
        "It is 20 minutes walk, and your bill is late. pharmacy called",
        "Best wishes, and thanks\nit works",
        "PLEASE SEND THE FORMS AGAIN",
        "Un dolor de cabeza muy fuerte por la noche.",
    ],
)
def test_a_text_with_no_identifier_is_left_as_it_is(text):
    assert redact(text) == text


def test_a_known_value_goes_even_if_it_reads_as_medicine():
    assert redact("on warfarin 417 mg", known=["Jo Warfarin", 417]) == "on [NAME] [ID] mg"


def test_each_kind_is_named():
    text = (
        "Ann Lee, aged 93, rang from 555-010-4477 on 3 May about 460-89-9847, card "
        "4111 1111 1111 1111, ann@example.org, @ann, www.example.org, 10.0.0.1 and 12 Elm Road."
    )

    assert redact(text) == (
        "[NAME], aged [AGE], rang from [PHONE] on [DATE] about [ID], card "
        "[CARD], [EMAIL], [HANDLE], [URL], [IP] and [ADDRESS]."
    )


def test_only_a_well_known_site_keeps_its_name():
    links = ["https://twitter.com/happy", "https://twitter.com.happy.org/a", "http://happy.com/"]

    assert redact(links).tolist() == ["https://twitter.com/[URL]", "[URL]", "[URL]"]


@pytest.mark.parametrize("text", ["患者王伟今天来电", "اتصل محمد", "राम ने फोन किया", "김민준 전화"])
def test_a_script_without_capitals_is_removed_however_many_people_use_it(text):
    notes = pd.Series([f"{text} ok {'!' * at}" for at in range(20)])

    with pytest.warns(privnb.PrivnbWarning, match="20 texts") as caught:
        result = notes.priv.redact(person=range(20))

    assert result.str.fullmatch(r"\[TEXT\] ok !*").all()
    assert text not in str(caught[0].message)


@pytest.mark.parametrize(
    "piece", ["a", "1", "1 ", "a.", "a-", "a@", " ", ".\n", "www.", "(1", "1:", "\u0301"]
)
def test_a_very_long_and_repetitive_text_is_read_to_its_end(piece):
    text = piece * (100_000 // len(piece)) + "; ask Ann Lee, at ann@example.org"

    assert redact(text).endswith("; ask [NAME], at [EMAIL]")
