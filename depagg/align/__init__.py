"""Line several files up: first their sentences, then their tokens and words.

Sentences: `links` pairs one file's with another text's, `stretches` does so for all files, `copies`
finds those that a file has doubled, and `arrangement` votes on which are kept and in what order.
`breaks` finds where a long text can be cut into blocks.

Words: `passages` votes on the characters, `placement` finds each file's tokens in them, `panel`
holds the result, `segmentation` chooses tokens and breaks, and `words` carries the arcs over.
"""
