"""(moved)"""

from depagg.options import Options

REVIEW_UNITS = ("word", "sentence")


class Asking(Options):
    @classmethod
    def of(cls, review_by, part):
        return Options.checked({"review_by": review_by, "part": part})
