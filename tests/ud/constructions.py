"""English constructions, word by word: form, tag, its ClearNLP arc, and its UD arc."""

from tests.support import row

CONSTRUCTIONS = {
    "prepositions": """
        Cats NOUN 4 nsubj 4 nsubj | in ADP 1 prep 3 case | hats NOUN 2 pobj 1 nmod
        sleep VERB 0 ROOT 0 root | on ADP 4 prep 7 case | the DET 7 det 7 det
        mat NOUN 5 pobj 4 obl | . PUNCT 4 punct 4 punct""",
    "two prepositions": """
        Run VERB 0 ROOT 0 root | out ADP 1 prep 4 case | of ADP 2 prep 4 case
        town NOUN 3 pobj 1 obl""",
    "a preposition's clause": """
        Learn VERB 0 ROOT 0 root | by ADP 1 prep 3 mark | making VERB 2 pcomp 1 advcl
        ways NOUN 3 dobj 3 obj | of ADP 4 prep 6 mark | failing VERB 5 pcomp 4 acl""",
    "fixed": """
        Stop VERB 0 ROOT 0 root | because SCONJ 1 prep 4 case | of ADP 2 pcomp 2 fixed
        snow NOUN 2 pobj 1 obl | such ADJ 6 amod 7 case | as ADP 4 prep 5 fixed
        this PRON 6 pobj 4 nmod""",
    "a copula and a noun": """
        She PRON 2 nsubj 5 nsubj | is AUX 0 ROOT 5 cop | not PART 2 neg 5 advmod
        a DET 5 det 5 det | vet NOUN 2 attr 0 root | in ADP 2 prep 7 case
        winter NOUN 6 pobj 5 obl | . PUNCT 2 punct 5 punct""",
    "a copula and a preposition": """
        We PRON 2 nsubj 5 nsubj | are AUX 0 ROOT 5 cop | in ADP 2 prep 5 case
        the DET 5 det 5 det | barn NOUN 3 pobj 0 root""",
    "existence": """
        There PRON 2 expl 2 expl | is VERB 0 ROOT 0 root | food NOUN 2 attr 2 nsubj""",
    "a postponed subject": """
        It PRON 2 nsubj 3 expl | is AUX 0 ROOT 3 cop | hard ADJ 2 acomp 0 root
        to PART 5 aux 5 mark | say VERB 2 xcomp 3 csubj""",
    "seeming": """
        It PRON 2 nsubj 2 expl | seems VERB 0 ROOT 0 root | we PRON 4 nsubj 4 nsubj
        won VERB 2 ccomp 2 ccomp""",
    "a degree's clause": """
        Too ADV 2 advmod 2 advmod | big ADJ 0 ROOT 0 root | to PART 4 aux 4 mark
        fit VERB 2 xcomp 2 advcl""",
    "adjectives as nouns": """
        Many ADJ 4 nsubj 4 nsubj | of ADP 1 prep 3 case | us PRON 2 pobj 1 nmod
        count VERB 0 ROOT 0 root | as ADP 4 prep 6 case | old ADJ 5 amod 4 obl""",
    "from and to": """
        Fly VERB 0 ROOT 0 root | from ADP 1 prep 3 case | Oslo PROPN 2 pobj 1 obl
        to ADP 2 prep 5 case | Rome PROPN 4 pobj 1 obl""",
    "a free relative": """
        Pay VERB 0 ROOT 0 root | for ADP 1 prep 3 case | what PRON 5 dobj 1 obl
        you PRON 5 nsubj 5 nsubj | take VERB 2 pcomp 3 acl:relcl""",
    "coordination": """
        Buy VERB 0 ROOT 0 root | figs NOUN 1 dobj 1 obj | , PUNCT 2 punct 4 punct
        pears NOUN 2 conj 2 conj | and CCONJ 4 cc 6 cc | plums NOUN 4 conj 2 conj""",
    "coordinated prepositions": """
        Go VERB 0 ROOT 0 root | by ADP 1 prep 3 case | bus NOUN 2 pobj 1 obl
        or CCONJ 2 cc 6 cc | on ADP 2 conj 6 case | foot NOUN 5 pobj 3 conj""",
    "the passive": """
        Her PRON 2 poss 2 nmod:poss | dog NOUN 4 nsubjpass 4 nsubj:pass
        was AUX 4 auxpass 4 aux:pass | picked VERB 0 ROOT 0 root | up ADP 4 prt 4 compound:prt
        by ADP 4 agent 9 case | Kim PROPN 9 poss 9 nmod:poss | 's PART 7 case 7 case
        aunt NOUN 6 pobj 4 obl:agent""",
    "datives": """
        Give VERB 0 ROOT 0 root | me PRON 1 dative 1 iobj | tea NOUN 1 dobj 1 obj
        and CCONJ 1 cc 5 cc | send VERB 1 conj 1 conj | jam NOUN 5 dobj 5 obj
        to ADP 5 dative 8 case | them PRON 7 pobj 5 obl""",
    "predicates": """
        They PRON 2 nsubj 2 nsubj | seem VERB 0 ROOT 0 root | glad ADJ 2 oprd 2 xcomp
        to PART 5 aux 5 mark | become VERB 3 xcomp 3 xcomp | vets NOUN 5 attr 5 xcomp""",
    "a raised object": """
        We PRON 2 nsubj 2 nsubj | want VERB 0 ROOT 0 root | her PRON 5 nsubj 2 obj
        to PART 5 aux 5 mark | go VERB 2 ccomp 2 xcomp""",
    "clauses side by side": """
        I PRON 2 nsubj 2 nsubj | came VERB 5 ccomp 0 root | ; PUNCT 5 punct 5 punct
        you PRON 5 nsubj 5 nsubj | left VERB 0 ROOT 2 parataxis | . PUNCT 5 punct 2 punct""",
    "reported speech": """
        Prices NOUN 2 nsubj 2 nsubj | fell VERB 5 ccomp 5 ccomp | , PUNCT 5 punct 2 punct
        she PRON 5 nsubj 5 nsubj | said VERB 0 ROOT 0 root""",
    "names": """
        Ann PROPN 3 compound 4 nsubj | B. PROPN 3 compound 1 flat | Cole PROPN 4 nsubj 1 flat
        left VERB 0 ROOT 0 root | Leeds PROPN 6 compound 6 compound
        University PROPN 4 dobj 4 obj""",
    "money": """
        Pay VERB 0 ROOT 0 root | $ SYM 4 quantmod 1 obj | 5 NUM 4 compound 4 compound
        million NUM 1 dobj 2 nummod | today NOUN 1 npadvmod 1 obl""",
    "brackets": """
        Tea NOUN 0 ROOT 0 root | ( PUNCT 1 punct 4 punct | from ADP 1 prep 4 case
        Kenya PROPN 3 pobj 1 nmod | ) PUNCT 1 punct 4 punct""",
}


def clearnlp(name=None):
    """One construction, or all, as spaCy would parse it."""
    return _text(name, slice(0, 2))


def ud(name=None):
    return _text(name, slice(2, 4))


def _text(name, arc):
    text = ""
    for table in [CONSTRUCTIONS[name]] if name else CONSTRUCTIONS.values():
        for number, word in enumerate(table.strip().replace("\n", "|").split("|"), 1):
            form, tag, *arcs = word.split()
            text += row(number, form, *arcs[arc], upos=tag)
        text += "\n"
    return text
