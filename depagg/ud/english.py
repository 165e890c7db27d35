"""The English words and tags that the conversion from ClearNLP looks for."""

from depagg.ud import labels as ud

_PENN_TAGS = {
    "ADJ": "JJ JJR JJS AFX",
    "ADP": "IN RP",
    "ADV": "RB RBR RBS WRB",
    "AUX": "MD",
    "CCONJ": "CC",
    "DET": "DT PDT",
    "INTJ": "UH",
    "NOUN": "NN NNS",
    "NUM": "CD",
    "PART": "TO POS",
    "PRON": "PRP PRP$ WP WP$ WDT EX",
    "PROPN": "NNP NNPS",
    "PUNCT": ". , : `` '' -LRB- -RRB- HYPH NFP",
    "SYM": "$ SYM",
    "VERB": "VB VBD VBG VBN VBP VBZ",
    "X": "ADD FW GW LS XX",
}
TAG_OF = {tag: tag for tag in ud.TAGS} | {
    penn: tag for tag, tags in _PENN_TAGS.items() for penn in tags.split()
}

NOMINAL = "NOUN PROPN PRON NUM SYM DET X"
VERBAL = "VERB AUX"

BE = "be am is are was were been being 'm 's 're m s re r ai"
CURRENCIES = "$ £ € ¥ us$ #"
REFLEXIVES = "myself yourself himself herself itself ourselves yourselves themselves"
SEEMING = "seem seems seemed appear appears appeared turn turns turned happens happened"
PLACES = """
    here there where how back home away out up down in off on over around abroad ahead behind
    outside inside upstairs downstairs everywhere nowhere somewhere anywhere together so
"""
# Verbs whose complement may come before them, as reported speech does.
REPORTING = """
    say says said saying tell tells told ask asks asked add adds added write writes wrote reply
    replies replied answer answers answered explain explains explained note notes noted report
    reports reported claim claims claimed argue argues argued state states stated think thinks
    thought believe believes guess suppose admit admits admitted recall recalls recalled warn warns
    warned declare declares declared insist insists insisted continued concluded cried shouted
    whispered muttered exclaimed remarked observed announced suggested wondered
"""
TELLING = """
    tell tells told telling ask asks asked asking inform informs informed remind reminds reminded
    assure assures assured advise advises advised convince convinced persuade persuaded teach taught
    warn warns warned urge urges urged allow allows allowed allowing permit permits permitted
"""

# Expressions whose later words are `fixed`, with the ClearNLP label of the whole, if it has one.
FIXED = {
    "as well as": "cc",
    "as opposed to": "prep",
    "as well": "advmod",
    "rather than": "cc",
    "of course": "advmod",
    "according to": "prep",
    "because of": "prep",
    "due to": "prep",
    "instead of": "prep",
    "prior to": "prep",
    "such as": "prep",
    "as for": "prep",
    "as of": "prep",
    "so that": "mark",
    "as if": "mark",
    "as though": "mark",
}
# These are `fixed` only before a number.
FIXED_BEFORE_NUMBERS = ("more than", "less than", "fewer than", "up to")

# Common words in the names of places, bodies and things, which have a head as other phrases do.
NAME_NOUNS = """
    academy act administration agency air airlines airport area army assembly association authority
    avenue award awards bank bar bay beach board book bridge building bureau cafe canal capital
    castle cathedral center centre channel church city club co co. coast college commission
    committee company conference congress convention corp corp. corporation council county court
    creek cup day department district division east empire energy festival force forest foundation
    fund gallery games garden gardens gas government group gulf hall hill hills hospital hotel house
    inc inc. institute international island islands journal kingdom lake league library ltd ltd.
    management market ministry mountain mountains museum national navy network new news north
    northern ocean office organization palace park parliament party police post power press prize
    program project province region republic research restaurant river road room school sea
    security service services shop show society south southern square st st. stadium state states
    station store street studio studios system systems team temple theater theatre times tower town
    treaty union united university valley village war week west western world
    january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
"""
