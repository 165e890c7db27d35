"""(moved)"""

from depagg.conll.table import Table
from depagg.corpus import checking
from depagg.options import Options
from depagg.report import witnesses


def Findings(shortlist, rules):
    findings = checking.Findings(shortlist[1], Options(top=shortlist[0], rules=rules))
    findings.shortlist = findings
    return findings


def check_by_grammar(blocks, grammar, findings):
    whole = Table.chain(blocks)
    findings.add(whole, witnesses.GrammarWitness(grammar, whole))
    findings.warn_of_treebank(whole.name, whole.repairs)


def check_corpus(corpus, model, order, grammar, findings, progress):
    checking._check_blocks(corpus, model, order, grammar, Options(progress=progress), findings)
