from depagg.evaluation.counts import _differences


def differences(gold, first, second):  # TRANSITION
    return _differences(first, second)
