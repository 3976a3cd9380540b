"""Corpora as people write them."""

from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgedrowsy import voice
from edgedrowsy.voice.recording import one_spelling

CLEAN = (
    "file,label,speaker,text,age,sex,seconds,mistakes_stumbles\n"
    'a/1.wav,3,007,"Well, hello",41,f,2.5,1\n'
    "a/2.wav,7.5,007,Goodbye,41,f,3.5,\n"
    "b/1.wav,,NA,,,m,1,0\n"
)


def load(tmp_path, content, **options):
    path = tmp_path / "corpus.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return voice.load_corpus(path, **options)


def test_a_csv_corpus(tmp_path):
    first, second, third = load(tmp_path, CLEAN)
    traits = {"age": 41, "sex": "f"}
    assert first == voice.Recording(
        tmp_path / "a/1.wav", 3, "007", "Well, hello", covariates=traits, mistakes={"stumbles": 1}
    )
    assert (second.label, second.mistakes) == (7.5, {})
    assert (third.label, third.speaker, third.text) == (None, "NA", None)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n").replace("/", "\\"),
        CLEAN.replace("file,label", " File ,LABEL") + "\n,,,,,,,\n",
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("41,f,3.5", "41, F ,3.5"),
        CLEAN.replace(",,,m", ",,n/a,m"),
        "My corpus\n\n" + CLEAN.replace(",", ";").replace("l; h", "l, h").replace(".5", ",5"),
        CLEAN.replace(",", "\t").replace("l\t h", "l, h").encode("utf-16"),
    ],
)
def test_as_a_spreadsheet_saves_it(tmp_path, saved):
    assert load(tmp_path, saved) == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (CLEAN.replace(",", "|"), "missing: file"),
        (CLEAN.replace("7.5", "sleepy"), "line 3: label 'sleepy' is not a number"),
        (CLEAN.replace(",,,m", ",,old,m"), "line 4: age 'old' is not a number"),
        (CLEAN.replace("a/2", "a/1"), "line 3: file 'a/1.wav' is listed twice"),
        (CLEAN.replace('"', ""), "line 2: it has more values than columns"),
        (CLEAN.replace("label", "kss"), "no column label; it has file, kss"),
        (CLEAN.replace("seconds", "Label"), "two columns named label"),
        (CLEAN.replace("seconds", "label"), "two columns named label"),
        (CLEAN.replace("seconds", "split"), "line 2: split '2.5' is not train, devel or test"),
        (CLEAN.replace("hello", "héllo").encode("cp1252"), "UTF-8"),
        (CLEAN.partition("\n")[0], "lists no recordings"),
    ],
)
def test_a_fault_is_named(tmp_path, saved, message):
    with pytest.raises(voice.DataError, match=message):
        load(tmp_path, saved)


def test_a_speaker_is_one_person_however_the_name_is_typed(tmp_path):
    names = ["Zoë K", "zoë k", "ZOE\u0308\u00a0 K", "Zoe K"]
    rows = "".join(f"{n}.wav,{n},{name}\n" for n, name in enumerate(names))
    corpus = load(tmp_path, "file,label,speaker\n" + rows)
    assert [r.speaker for r in corpus] == [*["Zoë K"] * 3, "Zoe K"]
    built = [voice.Recording(f"{n}.wav", n, name) for n, name in enumerate([*names, "Al", "Bo"])]
    with pytest.raises(voice.DataError, match="needs 5 speakers, not 4"):
        voice.QualitySystem().cross_validate(built)
    assert len({r.label for r in voice.shuffle_labels(built)[:3]}) == 1


@given(st.text("aëÅßΣςж 7", min_size=1), st.sampled_from(["NFC", "NFD"]))
def test_case_and_the_storing_of_accents_make_no_new_name(name, form):
    assert one_spelling([name, None, normalize(form, name.upper())]) == [name, None, name]


def test_chosen_columns(tmp_path):
    first = load(tmp_path, CLEAN, label="Age", covariates=["seconds"])[0]
    assert (first.label, first.label_name, first.covariates) == (41, "age", {"seconds": 2.5})


def test_a_compare_2019_folder(voice_folder):
    *labelled, withheld = voice.load_corpus(voice_folder)
    listed = voice.load_corpus(voice_folder / "corpus.csv", "kss")
    assert [(r.path, r.label, r.split) for r in labelled] == [
        (r.path, r.label, r.split) for r in listed
    ]
    assert (withheld.label, withheld.split, withheld.label_name) == (None, "test", "KSS")
    with pytest.raises(voice.DataError, match=r"has no lab/labels\.csv"):
        voice.load_corpus(voice_folder / "wav")


def test_the_control_keeps_one_label_for_each_speaker(voice_splits):
    shuffled = voice.shuffle_labels(voice_splits[0])
    assert len({(r.speaker, r.label) for r in shuffled}) == len({r.speaker for r in shuffled})
    assert sorted(r.label for r in shuffled) == sorted(r.label for r in voice_splits[0])
    assert [r.label for r in shuffled] != [r.label for r in voice_splits[0]]
    assert shuffled[0].label_name == "shuffled kss"
